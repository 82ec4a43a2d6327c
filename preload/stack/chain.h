/* Turns a thread's native and Python frames into one interned stack. This is the slow part of
 * taking a stack, which only a new one needs. Each thread uses its own chain. */
#pragma once

#include "preload/stack/python/python.h"

struct chain {
    size_t depth;
    uint32_t *locations; /* of the stack being interned, innermost first */
    /* The callees of `last_base` that were interned last, outermost first. */
    uint32_t last_base, *last_locations, *last_frames;
    size_t last_count;
    struct code_scratch scratch;
};

bool chain_init(struct chain *chain, size_t depth);
void chain_deinit(struct chain *chain);
/* `thread_state` is Python's, or NULL, and `python_key` its fingerprint. Returns 0 when there is no
 * memory. */
uint32_t chain_intern(struct chain *chain, const struct native_stack *native,
                      const void *thread_state, uint64_t python_key);
/* The same for only so many of the innermost frames of each kind, marked as short. */
uint32_t chain_intern_short(struct chain *chain, const struct native_stack *native,
                            const void *thread_state, size_t native_frames, size_t python_frames);
