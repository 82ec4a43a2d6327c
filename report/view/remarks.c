#include "report/view/remarks.h"

#include "report/analysis/pools.h"
#include "report/analysis/roles.h"
#include "report/analysis/trail.h"
#include "report/view/phrases.h"
#include "report/view/spaces.h"

/* A flaw in stacks is worth a note from this share of a peak. */
enum { NOTABLE_SHARE = 10 };

static const struct phrase nothing;

static struct phrase find_spill(const struct subject *subject)
{
    if (!subject->breakdown->spilled_bytes)
        return nothing;
    return phrase_of("At least %s did not fit, and spilled into system memory, which is far slower",
                     size_words(subject->breakdown->spilled_bytes).text);
}

static struct phrase find_limit(const struct subject *subject)
{
    if (subject->device->limit_bytes <= 0)
        return nothing;
    return phrase_of("A limit, such as MPS sets, allows this process only %s of this GPU",
                     size_words(subject->device->limit_bytes).text);
}

static struct phrase find_imports(const struct subject *subject)
{
    if (subject->device->imported_peak_bytes <= 0)
        return nothing;
    return phrase_of("Imported, and charged to the exporter: %s at most, %s at the end",
                     size_words(subject->device->imported_peak_bytes).text,
                     size_words(subject->device->imported_bytes).text);
}

static struct phrase find_missing_end(const struct subject *subject)
{
    const struct process *process = subject->process;
    if (process->has_failed)
        return phrase_of("Tracking stopped at %s; what the program did after that is missing.",
                         time_words(process->last_ns).text);
    if (!process_may_be_stale(process))
        return nothing;
    return phrase_of("The process did not finish its capture, so its last moments may be missing; "
                     "read its peaks as lower bounds.");
}

static struct phrase find_unwitnessed_kill(const struct subject *subject)
{
    if (subject->process->resident.kill != KILL_UNWITNESSED)
        return nothing;
    return phrase_of(
        "It was near its memory limit, so the kernel probably killed it for memory. Nothing was "
        "left to confirm that; the kernel's log or the job's scheduler can.");
}

/* Where it would leave the report empty. */
static struct phrase find_untracked_host(const struct subject *subject)
{
    if (subject->process->host_mode != HOST_OFF || subject->process->spaces.count)
        return nothing;
    return phrase_of("Host memory was not tracked by line; GPUMEMTRACE_HOST=auto tracks it.");
}

typedef bool stack_flaw(const struct frame *stack, const struct trail *trail);

/* "40% of the peak of host", for the first space of which such stacks held a notable share. A
 * program that uses a GPU is not there for its small host peak. */
static struct phrase flawed_share(const struct process *process, stack_flaw *is_flawed)
{
    for_each_shown_space (space, process) {
        if (largest_pool_in(space) || (!space_is_gpu(space) && !host_space_is_main(space)))
            continue;
        int64_t bytes = 0;
        array_for_each (site, &space->sites) {
            if (!site->at_peak.bytes || !site->stack || site->is_ignored)
                continue;
            SCOPED struct trail trail = stack_trail(process->run, site->stack);
            bytes += is_flawed(site->stack, &trail) ? site->at_peak.bytes : 0;
        }
        if (bytes > space_peak(space) / NOTABLE_SHARE)
            return phrase_of("%s of the peak of %s", share_words(bytes, space_peak(space)).text,
                             space->name);
    }
    return nothing;
}

static bool is_cut(const struct frame *stack, const struct trail *trail)
{
    return stack->end == STACK_CUT && !trail->is_import;
}

static struct phrase find_cut_stacks(const struct subject *subject)
{
    bool has_tried = false;
    array_for_each (setting, &subject->process->settings)
        has_tried |= ends_with(*setting, "UNWIND=libunwind");
    struct phrase share = flawed_share(subject->process, is_cut);
    if (!*share.text)
        return nothing;
    return phrase_of(
        "%s has a stack that was cut short, so its callers are missing; %s.", share.text,
        has_tried ? "build with -fasynchronous-unwind-tables" : "try GPUMEMTRACE_UNWIND=libunwind");
}

static bool is_too_deep(const struct frame *stack, const struct trail *trail)
{
    return stack->end == STACK_AT_DEPTH && !trail->is_import &&
           (!trail_line(trail) || symbol_role(trail_line(trail)) != ROLE_USER);
}

static struct phrase find_deep_stacks(const struct subject *subject)
{
    struct phrase share = flawed_share(subject->process, is_too_deep);
    if (!*share.text)
        return nothing;
    return phrase_of("%s has a stack too deep to reach your code; raise GPUMEMTRACE_DEPTH.",
                     share.text);
}

static bool is_short(const struct frame *stack, const struct trail *trail)
{
    return stack->end == STACK_SHORT && !trail->is_import;
}

static struct phrase find_short_stacks(const struct subject *subject)
{
    struct phrase share = flawed_share(subject->process, is_short);
    if (!*share.text)
        return nothing;
    return phrase_of("%s is in rows marked [short stack], which sum many callers; %s.", share.text,
                     subject->process->host_mode == HOST_AUTO
                         ? "GPUMEMTRACE_HOST=exact tells more of them apart"
                         : "a lower GPUMEMTRACE_DEPTH leaves room for more stacks");
}

static bool lacks_lines(const struct frame *stack, const struct trail *trail)
{
    return !stack->has_python && trail_line(trail) &&
           symbol_role(trail_line(trail)) == ROLE_SOURCELESS;
}

static struct phrase find_missing_lines(const struct subject *subject)
{
    struct phrase share = flawed_share(subject->process, lacks_lines);
    if (!*share.text)
        return nothing;
    return phrase_of("%s is in code without debug information; build it with -g to see lines.",
                     share.text);
}

/* Those of one topic are shown in this order. */
static const struct rule {
    enum topic topic;
    struct phrase (*find)(const struct subject *subject);
    bool is_alarming;
} rules[] = {
    {ABOUT_BREAKDOWN, .find = find_spill, .is_alarming = true},
    {ABOUT_DEVICE, .find = find_limit},
    {ABOUT_DEVICE, .find = find_imports},
    {ABOUT_PROCESS, .find = find_unwitnessed_kill, .is_alarming = true},
    {ABOUT_PROCESS, .find = find_missing_end},
    {ABOUT_PROCESS, .find = find_untracked_host},
    {ABOUT_PROCESS, .find = find_cut_stacks},
    {ABOUT_PROCESS, .find = find_deep_stacks},
    {ABOUT_PROCESS, .find = find_short_stacks},
    {ABOUT_PROCESS, .find = find_missing_lines},
};

struct remarks subject_remarks(struct subject subject)
{
    struct remarks remarks = {0};
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        struct phrase found = rule->topic == subject.topic ? rule->find(&subject) : nothing;
        if (*found.text)
            array_push(&remarks,
                       {intern(&subject.process->run->strings, found.text), rule->is_alarming});
    }
    return remarks;
}

static void add_new_notes(struct remarks *notes, struct table *said, const struct process *process)
{
    array_for_each (note, &process->notes)
        if (table_add(said, (uintptr_t)*note))
            array_push(notes, {.text = *note});
}

struct remarks run_notes(const struct process *leader)
{
    struct remarks notes = subject_remarks((struct subject){ABOUT_PROCESS, .process = leader});
    SCOPED struct table said = {0};
    add_new_notes(&notes, &said, leader);
    run_for_each_process (process, leader->run)
        add_new_notes(&notes, &said, process);
    return notes;
}

void warn_of_caveats(struct run *run)
{
    run_for_each_process (process, run) {
        array_for_each (note, &process->notes)
            run_warn(run, "%s", *note);
        array_for_each (space, &process->spaces)
            if (space->is_selected && space->is_sampled)
                run_warn(run, "the figures for %s are estimated from samples", space->name);
    }
}
