/* Faults in how the program calls CUDA: errors, blocks that it never frees, and churn. */
#include "report/findings/rules.h"

#include "report/analysis/opaque.h"
#include "report/analysis/pools.h"
#include "report/analysis/roles.h"
#include "report/view/errors.h"

#include <sys/param.h>

enum { UNFREED_ROWS = 3, LEAST_CHURN = 1000, LEAST_CHURN_PER_SECOND = 10 };

void find_errors(struct inquiry *inquiry)
{
    static const char *const next_steps[ERROR_KIND_COUNT] = {
        [ERROR_DOUBLE_FREE] = "Remove one of the two frees, or clear the pointer after the first.",
        [ERROR_INVALID_FREE] = "Free the very pointer that the allocation returned.",
        [ERROR_MISMATCHED_FREE] = "Use the call that goes with the one that allocated the block.",
        [ERROR_USE_AFTER_FREE] = "Free the block only after its last use.",
        [ERROR_OUT_OF_BOUNDS] = "Check that size, or make the block larger.",
    };
    array_for_each (error, &inquiry->process->errors) {
        struct finding *finding =
            add_finding(inquiry, FINDING_ERROR, NULL,
                        error->block_bytes > 0 ? error->block_bytes : UNKNOWN, error->stack);
        finding->title = sentence(inquiry, "%s", error_title(error).text);
        finding->evidence = sentence(inquiry, "At %s: %s.", time_words(error->time_ns).text,
                                     error_phrase(error).text);
        add_line(finding, "called by", NULL, error->stack);
        if (error->allocation_stack)
            add_line(finding, "allocated by", NULL, error->allocation_stack);
        if (error->free_stack)
            add_line(finding, "freed by", NULL, error->free_stack);
        finding->next_step = next_steps[error->kind];
    }
}

static bool is_from_the_driver(const struct space *space)
{
    return space->is_selected && (space->kind == KIND_DEVICE || space->kind == KIND_MANAGED ||
                                  space->kind == KIND_PINNED);
}

/* Libraries and frameworks keep blocks to the end on purpose. */
static bool is_own_call(const struct frame *stack)
{
    stack_for_each (frame, stack) {
        struct module *module = frame->location->module;
        if (frame->location->kind == LOCATION_PYTHON)
            return symbol_role(frame->location->symbols.items) >= ROLE_GENERATED;
        if (module && module_role(module) != ROLE_PLUMBING && !module_is_libc(module))
            return module_role(module) == ROLE_USER;
    }
    return false;
}

static void find_unfreed_in(struct inquiry *inquiry, const struct space *space)
{
    SCOPED struct reading left = space_read_unfreed(space);
    struct holding sum = {0};
    int64_t reset_bytes = 0;
    for (size_t i = 0; i < space->sites.count; i++) {
        const struct site *site = &space->sites.items[i];
        if (!left.sites[i].bytes || site->is_ignored || !is_own_call(site->stack) ||
            pool_is_builtin(site_pool(space, site)) || stack_opaque_pool(site->stack) ||
            *table_place_of(&inquiry->explained, (uintptr_t)site)) {
            left.sites[i] = (struct holding){0};
            continue;
        }
        sum = (struct holding){sum.bytes + left.sites[i].bytes, sum.blocks + left.sites[i].blocks};
        reset_bytes += site->at_reset.bytes;
    }
    SCOPED struct ranking rows = reading_rows(space, &left);
    if (!rows.count)
        return;
    struct finding *finding =
        add_finding(inquiry, FINDING_UNFREED, space->name, sum.bytes, rows.items->stack);
    finding->title = sentence(inquiry, "Unfreed %s", memory_words(space->kind));
    finding->evidence =
        sentence(inquiry, "%s in %s was never freed%s%s.", size_words(sum.bytes).text,
                 counted_words(sum.blocks, "block").text,
                 space->device == NO_DEVICE ? "" : phrase_of(" on GPU %d", space->device).text,
                 reset_bytes ? "; a closing reset does not count" : "");
    add_rows(finding, &rows, UNFREED_ROWS);
    finding->next_step = "Free each block when it is no longer needed.";
}

/* A program that fails has no chance to tidy up. */
void find_unfreed(struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    if (process->ended != ENDED_EXIT || !process->is_complete || process->exit_status > 0 ||
        process_final_oom(process))
        return;
    array_for_each (space, &process->spaces)
        if (is_from_the_driver(space))
            find_unfreed_in(inquiry, space);
}

static const char *churn_step(const struct space *space, const struct frame *stack)
{
    const struct space *pool = NULL;
    array_for_each (site, &space->sites)
        pool = site->stack == stack ? site_pool(space, site) : pool;
    const char *step = (is_torch_segment(stack) ? torch_facts : pool_facts(pool))->on_churn;
    return step
               ?: space->kind == KIND_DEVICE
                  ? "Allocate once and reuse the block, or use a pool such as cudaMallocAsync's."
                  : "Allocate once and reuse the block.";
}

static void find_churn_in(struct inquiry *inquiry, const struct space *space)
{
    const struct process *process = space->process;
    int64_t seconds = (process->last_ns - process->start_ns) / 1000000000;
    int64_t least = MAX(LEAST_CHURN, LEAST_CHURN_PER_SECOND * seconds);
    if (space->frees < least)
        return;
    /* Blocks that were held together were no turns of one buffer. */
    SCOPED struct reading turns = space_read_totals(space);
    for (size_t i = 0; i < space->sites.count; i++) {
        const struct site *site = &space->sites.items[i];
        int64_t held = MAX(site->at_peak.blocks, site->live.blocks + site->at_reset.blocks);
        if (site->tag == TAG_POOLED || held > site->allocations / 2)
            turns.sites[i] = (struct holding){0};
    }
    SCOPED struct ranking rows = reading_rows(space, &turns);
    array_for_each (row, &rows) {
        if (row->held.blocks < least)
            continue;
        struct finding *finding =
            add_finding(inquiry, FINDING_CHURN, space->name, row->held.bytes, row->stack);
        finding->title = sentence(inquiry, "Churn of %s", memory_words(space->kind));
        finding->evidence = sentence(
            inquiry,
            "One line asked the driver for memory %s, %s in all, and gave it back. Such "
            "calls are slow, and a free waits for the GPU.",
            counted_words(row->held.blocks, "time").text, size_words(row->held.bytes).text);
        add_summary(finding, "asked for at", row->summary);
        finding->next_step = churn_step(space, row->stack);
    }
}

void find_churn(struct inquiry *inquiry)
{
    array_for_each (space, &inquiry->process->spaces)
        if (is_from_the_driver(space))
            find_churn_in(inquiry, space);
}
