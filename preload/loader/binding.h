/* Asks the loader what a name would mean to a caller if we did not export it. Any thread, outside
 * our locks. These change dlerror. */
#pragma once

#include <link.h>

/* NULL for an address in no module. */
const struct link_map *module_holding(const void *address);
/* The definition in the global scope after ours. */
void *binding_in_global_scope(const char *name);
/* The definition in the caller's module or its dependencies. */
void *binding_in_local_scope(const char *name, const void *caller);
/* What a reference from the caller would be bound to. It stays loaded from now on. */
void *binding_find(const char *name, const void *caller);
