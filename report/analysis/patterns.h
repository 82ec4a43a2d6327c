/* The patterns by which users name code: a function, a file, a line or a module. One thread. */
#pragma once

#include "report/model/model.h"

NAMED_ARRAY(patterns, const char *);

bool patterns_match(const struct patterns *patterns, const struct symbol *symbol);
/* Whether any symbol of a stack matches. `verdicts` remembers locations between calls. */
bool patterns_match_stack(const struct patterns *patterns, const struct frame *stack,
                          struct table *verdicts);
