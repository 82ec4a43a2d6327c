/* The template arguments that tell a name from its namesakes. One thread. */
#pragma once

#include "report/model/model.h"

/* Gives such as "<..., MulFunctor, ...>", with one argument at most for each of `others`, from any
 * depth. All names are results of name_with_arguments. Interned; empty if none of them differs. */
const char *telling_arguments(struct run *run, const char *name, const char *const *others,
                              size_t count);
