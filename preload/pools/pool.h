/* The four things that a pool can say. The C API and each hook in this folder are written on them.
 * Any program thread, outside the profiler. Each gives false if the profiler was not listening. */
#pragma once

#include "collector/inlet/gpu_events.h"
#include "preload/runtime/thread.h"

/* In place of a device: that of the thread's context, or else the first. */
enum { CURRENT_DEVICE = -2 };

struct pool {
    const char *name; /* of at most MAX_POOL_NAME bytes */
    unsigned traits;  /* enum pool_trait */
};

bool pool_allocate(struct pool pool, uint64_t id, uint64_t bytes, int device, enum site_tag tag,
                   struct stack_start start);
/* With NULL for `start`, the free has no stack. */
bool pool_free(struct pool pool, uint64_t id, const struct stack_start *start);
bool pool_reserve(struct pool pool, uint64_t bytes, int device);
bool pool_fail(struct pool pool, uint64_t bytes, int device, struct stack_start start);

/* Says that a library's version is one that we cannot see into. */
void pool_note_unknown(const char *library, const char *blocks);
