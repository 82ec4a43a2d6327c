/* Stacks as people read them, starting at the user's code. One thread. All strings are interned. */
#pragma once

#include "report/model/model.h"

/* Leaf first. Declare it SCOPED. */
NAMED_ARRAY(folded_stack, struct symbol *);

/* Every symbol but the plumbing, for flame graphs. A stack of nothing else keeps them all. */
void stack_fold(const struct frame *stack, struct folded_stack *folded);

/* "Model::load", or "libfoo.so+0x1a2b" without a name. */
const char *symbol_name(struct symbol *symbol);
/* "Model::load (model.cpp:88)" */
const char *symbol_label(struct symbol *symbol);

#define SUMMARY_SEPARATOR " < "
/* Stands where a site has no frames. */
#define NO_STACK "no stack was recorded"

struct summary_style {
    size_t least_frames; /* shown if the stack has them */
    size_t columns;      /* further frames are added while they fit */
    bool is_portable;    /* no lines or offsets, which change with a rebuild */
};

/* "load (model.py:88) via Linear.forward < main (train.py:57)": the user's innermost frames, and
 * the library function through which they allocated. Equal text has one address. */
const char *stack_summary(struct run *run, const struct frame *stack, struct summary_style style);
