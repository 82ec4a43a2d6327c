/* The table of hooks, and the routes by which a program comes to one and it to the real function.
 * Any thread. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* One ABI of one function. */
struct hook {
    const char *name; /* as exported */
    const char *base; /* as cuGetProcAddress knows it */
    int version;
    bool is_per_thread, is_runtime;
    /* The export forwards to the next definition, which may be another preload's. The direct entry
     * forwards to the driver, and is what such a preload gets when it looks the function up. */
    void *export, *direct;
    void *_Atomic next, *_Atomic in_driver;
};

/* The driver's own definition of a symbol. NULL if it has none or is not loaded. */
void *driver_symbol(const char *name);
void *hook_find_next(struct hook *hook, const void *caller);

/* What the caller's reference would be bound to without us, or NULL. */
static inline void *hook_next(struct hook *hook, const void *caller)
{
    void *next = atomic_load_explicit(&hook->next, memory_order_relaxed);
    return next ? next : hook_find_next(hook, caller);
}

/* The entry to give out for what cuGetProcAddress found, or that pointer itself. */
void *route_proc_address(const char *base, int version, void *found);
