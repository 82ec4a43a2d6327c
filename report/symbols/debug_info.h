/* Functions, inlined calls and lines from DWARF. Private to symbols/. One thread.
 *
 * Units and functions are indexed here: libdw's own search needs .debug_aranges, which clang leaves
 * out, and walks a whole unit for each address. */
#pragma once

#include "report/symbols/function_name.h"
#include "report/symbols/object_file.h"
#include "report/symbols/ranges.h"

#include <elfutils/libdw.h>

struct debug_info {
    struct run *run;
    struct ranges ranges; /* the items are units */
    ARRAY(struct unit *) units;
    struct function_names names;
    struct arena arena;
};

/* False if no unit holds code. Deinit it either way. */
bool debug_info_init(struct debug_info *info, struct run *run, Dwarf *dwarf);
void debug_info_deinit(struct debug_info *info);
/* Adds the symbols of an address, innermost first and still mangled. */
void debug_info_look_up(struct debug_info *info, uint64_t address, struct symbol_list *found);
