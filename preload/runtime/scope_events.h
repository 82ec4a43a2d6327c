/* Sends the events of scopes, for the C API and for NVTX. Any program thread. */
#pragma once

#include "collector/inlet/events.h"

#include <stdbool.h>

/* Never 0, and never one that the parent of a forked child had given out. */
uint64_t scope_new_id(void);
/* `label` is NULL for an event that has none, and is cut if it is too long. False if the thread is
 * inside the profiler already. */
bool scope_send(enum action_type type, uint64_t id, uint64_t stack, const char *label);
