/* The frames of a stack that can say whose memory it is: the user's innermost line, the library
 * code that worked for it, and the lines that called it. One thread. */
#pragma once

#include "report/model/model.h"

enum { MAX_STEPS = 64 };

/* Declare it SCOPED. */
struct trail {
    /* First the library's frames: the one that did the work, then the others by their distance
     * from it. From `own` on the user's, innermost first; where the stack has none, the best that
     * it has. Recursion is left out. */
    ARRAY(struct symbol *) steps;
    size_t own;
    struct symbol *operation;       /* the framework's function that the work called, or NULL */
    const char *phrase;             /* says what a stack with no steps is; interned */
    const struct opaque_pool *pool; /* that took the memory, or NULL */
    bool is_import; /* the user's line imports a module, or would if it were on record */
    bool is_short;
};

struct trail stack_trail(struct run *run, const struct frame *stack);

/* The outermost call into the allocating framework, such as `model(x)`: one run of that statement
 * may repeat a line for each layer. Without a framework, the stack itself. */
const struct frame *stack_statement(const struct frame *stack);
/* Equal for trails that share the user's innermost `depth` lines. */
uint64_t trail_key(const struct trail *trail, size_t depth);

/* The user's innermost line, or NULL. */
static inline struct symbol *trail_line(const struct trail *trail)
{
    return trail->own < trail->steps.count ? trail->steps.items[trail->own] : NULL;
}
