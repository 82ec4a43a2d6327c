/* What debugging sessions ask of the hooks. Any thread, between thread_enter and thread_leave. */
#pragma once

#include "collector/base/lock.h"
#include "preload/process/process.h"

/* Each is the fork_generation of the process in which a session wants it, or 0. */
extern _Atomic uint32_t validation_wanted, validation_trap_wanted;

/* Sets the two from the open sessions. Under the drain lock. */
void validation_review(struct collector *collector);
void validation_trap_slowly(void);

/* Whether copies and memsets are to be checked. */
static inline bool validation_is_on(void)
{
    return settings.validate ||
           atomic_load_explicit(&validation_wanted, memory_order_relaxed) == fork_generation;
}

/* Call it after pushing an event that may be an error. It raises SIGTRAP if a session wants that.
 */
static inline void validation_trap(void)
{
    if (atomic_load_explicit(&validation_trap_wanted, memory_order_relaxed) == fork_generation)
        validation_trap_slowly();
}
