/* Frames as people read them, and stacks without their plumbing. One thread. All strings are
 * interned. */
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
/* With what tells it from others that have its label: template arguments, the whole path of a
 * Python file, or the address of a call that has no line. */
const char *symbol_exact_label(struct symbol *symbol);
/* Without lines or addresses, which change with a rebuild. */
const char *symbol_portable_label(struct symbol *symbol);

/* Stands where a site has no frames. */
#define NO_STACK "no stack was recorded"
