/* Finds symbols by reading the loaded modules' own tables, so with no lock, no malloc and no change
 * to dlerror. Any thread. */
#pragma once

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))

struct definition {
    void *address; /* NULL if there is none */
    const struct link_map *module;
};

/* The default version of a symbol in one module, which the caller keeps loaded. */
void *symbol_in(const struct link_map *module, const char *name);
/* These two search the modules that were loaded at start-up: all of them, or those after ours. */
struct definition symbol_first(const char *name);
struct definition symbol_next(const char *name);
const struct link_map *symbol_own_module(void);
const struct link_map *symbol_libc(void);

/* Hides one of our exports from every later look-up and binding, as if we never had it. */
bool symbol_withdraw(const char *name);

/* The definition of a libc function that ours displaces. */
#define REAL(name)                                                          \
    ({                                                                      \
        static void *_Atomic cached_;                                       \
        void *real_ = atomic_load_explicit(&cached_, memory_order_relaxed); \
        if (__builtin_expect(!real_, 0))                                    \
            cached_ = real_ = symbol_next(#name).address;                   \
        (typeof(&name))real_;                                               \
    })
