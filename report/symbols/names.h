/* The names kept in a run directory, so that it can be read where the program's files are not.
 * Private to symbols/. One thread.
 *
 * names.tsv has a heading, then one line for each symbol, innermost first, with these fields:
 * the module's build id or else its path; the address in hexadecimal; function; file; line.
 * A backslash, tab or newline in a field is written \\, \t or \n. */
#pragma once

#include "report/symbols/object_file.h"

/* NULL if the location's names were not kept. */
const struct symbol_list *names_find(const struct location *location);
void names_deinit(struct run *run);
