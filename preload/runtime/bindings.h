/* Remembers what callers' references would be bound to without us. Any thread, outside our locks.
 */
#pragma once

/* binding_find, whose allocations are kept out of the figures. `name` lives as long as the process.
 */
void *bindings_get(const char *name, const void *caller);
