/* How many of a process's allocations have a stack that is not whole. One thread. */
#pragma once

#include "report/model/model.h"

struct stack_quality {
    int64_t allocations;
    int64_t cut;      /* the unwinder could not go on */
    int64_t at_depth; /* DEPTH left out the outer frames */
};

static inline struct stack_quality process_stack_quality(const struct process *process)
{
    struct stack_quality quality = {0};
    array_for_each (space, &process->spaces) {
        array_for_each (site, &space->sites) {
            enum stack_end end = site->stack ? site->stack->end : STACK_WHOLE;
            quality.allocations += site->allocations;
            quality.cut += end == STACK_CUT ? site->allocations : 0;
            quality.at_depth += end == STACK_AT_DEPTH ? site->allocations : 0;
        }
    }
    return quality;
}
