/* What debugging sessions ask of the hooks. Any thread, between thread_enter and thread_leave. */
#pragma once

#include "collector/base/lock.h"
#include "collector/inlet/queries.h"
#include "preload/runtime/life.h"

void validation_trap_slowly(void);

/* Whether copies and memsets are to be checked. */
static inline bool validation_is_on(void)
{
    return settings.validate ||
           atomic_load_explicit(&debugging_generation, memory_order_relaxed) == fork_generation;
}

/* Call it after pushing an event that may be an error. It raises SIGTRAP if a session wants that.
 */
static inline void validation_trap(void)
{
    if (atomic_load_explicit(&trapping_generation, memory_order_relaxed) == fork_generation)
        validation_trap_slowly();
}
