/* The names of the kinds of holder, for JSON and Python. Any thread. */
#pragma once

#include "common/capture/format.h"

static inline const char *holder_kind_name(enum holder_kind kind)
{
    static const char *const names[HOLDER_KINDS] = {
        [HOLDER_VARIABLE] = "variable", [HOLDER_GRAPH] = "graph",
        [HOLDER_GARBAGE] = "garbage",   [HOLDER_NATIVE] = "native",
        [HOLDER_OTHERS] = "others",     [HOLDER_UNEXPLAINED] = "unexplained"};
    return names[kind];
}
