/* A module's ELF file and its separate debug file. Private to symbols/. One thread.
 *
 * Only local files are read. libdwfl is avoided, as it may ask a debuginfod server, and its symbol
 * look-up is linear. */
#pragma once

#include "report/model/model.h"

NAMED_ARRAY(symbol_list, struct symbol);

/* Never NULL: a file that is missing or has changed answers no look-up. */
struct object_file *object_file_open(struct run *run, const struct module *module);
void object_file_close(struct object_file *file);
/* Adds at least one symbol, which may have no name, unless it returns false. */
bool object_file_look_up(struct object_file *file, uint64_t address, struct symbol_list *found);
/* Tells the run why look-ups fail. */
void object_file_warn(struct object_file *file);
