/* Finds the unwind instructions for an address in a module's .eh_frame, through the search table
 * of .eh_frame_hdr. The tables may be damaged: no read leaves the module. Any thread. */
#pragma once

#include "preload/stack/modules/modules.h"

/* A frame description entry, with what it takes from its common information entry. */
struct unwind_entry {
    uintptr_t start, end;
    uint64_t code_factor, data_factor, return_column;
    bool is_signal_frame;
    struct cursor initial_instructions, instructions;
};

enum entry_search { ENTRY_FOUND, ENTRY_ABSENT, ENTRY_DAMAGED };

enum entry_search eh_frame_find(const struct module *module, uintptr_t address,
                                struct unwind_entry *entry);
