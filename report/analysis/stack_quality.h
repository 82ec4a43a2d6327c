/* How many of a process's allocations have a stack that is not whole. One thread. */
#pragma once

#include "report/model/model.h"

struct stack_quality {
    int64_t allocations;
    int64_t by_end[STACK_END_COUNT];
};

static inline enum stack_end site_stack_end(const struct site *site)
{
    return site->stack ? site->stack->end : STACK_WHOLE;
}

/* The budget for stacks has merged blocks from different callers into it. */
static inline bool site_sums_callers(const struct site *site)
{
    return site_stack_end(site) == STACK_SHORT || site_stack_end(site) == STACK_OVERFLOW;
}

static inline struct stack_quality process_stack_quality(const struct process *process)
{
    struct stack_quality quality = {0};
    array_for_each (space, &process->spaces) {
        array_for_each (site, &space->sites) {
            quality.allocations += site->allocations;
            quality.by_end[site_stack_end(site)] += site->allocations;
        }
    }
    return quality;
}
