/* The patterns by which users name code: a function, a file, a line or a module. One thread. */
#pragma once

#include "report/model/model.h"

NAMED_ARRAY(patterns, const char *);

/* Adds each line of a UTF-8 file, but for blank ones and comments. NULL, or else what is wrong. */
const char *patterns_read(struct patterns *patterns, struct strings *strings, const char *path);
bool patterns_match(const struct patterns *patterns, const struct symbol *symbol);
/* Whether any symbol of a stack matches. `verdicts` remembers locations between calls. */
bool patterns_match_stack(const struct patterns *patterns, const struct frame *stack,
                          struct table *verdicts);
