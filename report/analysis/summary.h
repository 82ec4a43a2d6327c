/* Stacks in one line each, with the frames that tell the large ones apart. One thread.
 *
 *   load (model.py:88) via Linear.forward (linear.py:134) < main (train.py:57)
 *
 * It gives the user's innermost line, the library line that did the work, and then the callers.
 * Past its first frames it grows while it fits `columns`. Summaries are interned,
 * so equal text has one address. */
#pragma once

#include "report/model/model.h"

#define SUMMARY_SEPARATOR " < "

struct weighed_stack {
    const struct frame *stack;
    int64_t weight;
    const char *summary;
};

/* Declare it SCOPED. */
NAMED_ARRAY(weighed_stacks, struct weighed_stack);

/* Sets each summary. `shown` may be NULL; else it gets the label of each frame that is shown. */
void stacks_summarise(struct run *run, struct weighed_stacks *stacks, size_t columns,
                      struct table *shown);
/* For a stack that stands alone. */
const char *stack_summary(struct run *run, const struct frame *stack, size_t columns);
/* For one that must be told from the space's large sites. `space` may be NULL. */
const char *stack_summary_in(struct run *run, const struct space *space, const struct frame *stack,
                             size_t columns);
