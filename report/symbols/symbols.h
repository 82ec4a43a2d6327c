/* Names for locations, found when first asked for: from the module's file and debug file if their
 * build id is the captured one, else from the names kept in the run directory. One thread. */
#pragma once

#include "report/model/model.h"

/* Sets location->symbols if need be, and returns the location. */
struct location *location_symbols(struct location *location);

/* Each symbol of a location, innermost first. */
#define location_for_each_symbol(symbol, location)                          \
    for (struct symbol *symbol = location_symbols(location)->symbols.items; \
         symbol < (location)->symbols.items + (location)->symbols.count; symbol++)

/* Interned. A name that is not mangled stays as it is, and NULL gives NULL. */
const char *demangle(struct run *run, const char *name);

/* Names further locations for up to `budget_ns`, those of GPU memory first. */
void symbols_name_more(struct run *run, int64_t budget_ns);
/* Adds the names found so far to the run directory, if it can be written. */
void symbols_save(struct run *run);
void symbols_deinit(struct run *run);
