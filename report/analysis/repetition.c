#include "report/analysis/repetition.h"

#include "report/analysis/category.h"
#include "report/analysis/roles.h"
#include "report/analysis/trail.h"
#include "report/base/words.h"

/* A shorter rise needs other evidence. */
#define LASTING_NS INT64_C(125000000)
/* For a compiler or the like that came with the system, and did its job. */
#define TOOL_LASTING_NS INT64_C(30000000000)

bool has_one_size(struct group group, struct holding held)
{
    int64_t size = held.blocks > 0 ? held.bytes / held.blocks : 0;
    group_for_each(member, group) if (member->site->total_bytes !=
                                      member->site->allocations * size) return false;
    return true;
}

/* Whether other statements went on freeing blocks meanwhile, as a loop's do. */
static bool is_among_cycles(const struct search *search, struct group group,
                            const struct rise *rise)
{
    unsigned quarters = 0;
    array_for_each (other, &search->candidates) {
        if (other->statement == group.first->statement)
            continue;
        array_for_each (step, &other->steps)
            for (int i = 0; step->change.bytes < 0 && i < QUARTERS; i++)
                quarters |= (step->moment > rise->bounds[i] && step->moment <= rise->bounds[i + 1])
                            << i;
    }
    return __builtin_popcount(quarters) >= QUARTERS - 1;
}

/* One pass through a model repeats a line at most once for each of its parameters. */
static int64_t blocks_of_one_pass(const struct space *space, const struct site *site)
{
    enum site_tag category = site_category(space, site);
    int64_t blocks = 0;
    for (size_t i = 0; category != TAG_NONE && category != TAG_OTHER && i < space->sites.count; i++)
        if (site_category(space, &space->sites.items[i]) == TAG_PARAMETER)
            blocks += space->sites.items[i].allocations;
    return blocks;
}

/* An optimizer makes its state once for each parameter: late, for layers that were frozen. */
static bool is_late_state(const struct search *search, struct group group, const struct rise *rise)
{
    const struct space *space = search->record.space;
    if (site_category(space, group.first->site) != TAG_OPTIMIZER)
        return false;
    array_for_each (other, &search->candidates)
        if (site_category(space, other->site) == TAG_PARAMETER)
            array_for_each (step, &other->steps)
                if (step->moment > rise->bounds[0] && step->change.bytes > 0)
                    return false;
    return search->course.held[rise->top].blocks / (group.end - group.first) <=
           blocks_of_one_pass(space, group.first->site);
}

static bool is_installed(const struct frame *stack)
{
    stack_for_each (frame, stack)
        if (frame->location->module && frame->location->module->is_program)
            return starts_with(frame->location->module->path, "/usr/");
    return false;
}

/* Many programs gather data for a while, so the host asks for more. */
static bool is_repeated_on_host(const struct search *search, const struct site *site,
                                const struct rise *rise)
{
    const struct process *process = search->record.space->process;
    SCOPED struct trail trail = stack_trail(process->run, site->stack);
    struct symbol *line = trail_line(&trail);
    bool has_python = site->stack && site->stack->has_python;
    bool has_source = line && symbol_role(line) == ROLE_USER;
    bool has_ended_well = process->ended == ENDED_EXIT && process->exit_status <= 0;
    if (has_source && !has_python && has_ended_well && !rise->has_fallen)
        return search->course.held[rise->top].blocks >= LEAST_REPEATS ||
               rise->until_ns - rise->since_ns >= LASTING_NS;
    bool is_system_tool = has_ended_well && !has_source && !has_python && is_installed(site->stack);
    return rise->until_ns - rise->since_ns >= (is_system_tool ? TOOL_LASTING_NS : LASTING_NS);
}

bool is_repeated(const struct search *search, struct group group, const struct rise *rise)
{
    const struct space *space = search->record.space;
    const struct site *site = group.first->site;
    if (is_on_host(space))
        return is_repeated_on_host(search, site, rise);
    if (is_late_state(search, group, rise))
        return false;
    bool has_lasted = rise->until_ns - rise->since_ns >= LASTING_NS, is_cut = search->record.is_cut;
    if (has_lasted && (!is_young(space) || (!space->pool && !is_cut)))
        return true;
    struct holding top = search->course.held[rise->top];
    /* One block that is made anew, ever larger, is also what a cache of keys and values looks like.
     */
    if (top.blocks < LEAST_REPEATS)
        return space->process->ooms.count && site->allocations >= top.blocks + LEAST_REPEATS;
    /* An interpreter frees even a leak as it exits. */
    if (rise->has_fallen && !has_lasted && !(site->stack && site->stack->has_python))
        return false;
    if (is_among_cycles(search, group, rise))
        return true;
    int64_t pass = blocks_of_one_pass(space, site);
    if (pass)
        return top.blocks / (group.end - group.first) > pass;
    bool has_worked = is_cut && space->process->probe.kernels_total >= top.blocks;
    return (has_lasted || has_worked) && has_one_size(group, top);
}
