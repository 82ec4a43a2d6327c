/* The name of a function in DWARF. Private to symbols/. One thread. */
#pragma once

#include "report/model/model.h"

#include <elfutils/libdw.h>

/* In the order of their addresses. */
NAMED_ARRAY(entry_list, Dwarf_Die);

/* What has been learnt about one file's entries. Zero is empty. */
struct function_names {
    struct table by_scope; /* to an index into `children` */
    ARRAY(struct entry_list) children;
};

void function_names_deinit(struct function_names *names);
/* Its mangled name, or else its own after those of its scopes: gcc mangles nothing that is local to
 * a file. Interned; NULL if it has none. */
const char *function_name(struct function_names *names, struct run *run, Dwarf_Die function);
