/* Measures the calls that load kernels, and remembers them, so that only a first launch or look-up
 * asks the driver anything. Any thread, inside a hook. To forget one costs a second measurement. */
#pragma once

#include "preload/cuda/devices.h"

enum { SEEN_SLOTS = 1 << 14, SEEN_WAYS = 8 };
extern _Atomic uint64_t seen_keys[SEEN_SLOTS];

/* Names the use of an object in the thread's current context. Never 0. */
static inline uint64_t seen_key(uint64_t object)
{
    return (object + WORD(context_assumed()) * 0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15 | 1;
}

/* A key's slots share one cache line. */
static inline _Atomic uint64_t *seen_line(uint64_t key)
{
    return &seen_keys[(key >> 40) % (SEEN_SLOTS / SEEN_WAYS) * SEEN_WAYS];
}

static inline bool seen_has(uint64_t key)
{
    _Atomic uint64_t *line = seen_line(key);
    for (int way = 0; way < SEEN_WAYS; way++)
        if (atomic_load_explicit(&line[way], memory_order_acquire) == key)
            return true;
    return false;
}

/* Handles are about to be reused. */
void seen_clear(void);
void seen_remove(uint64_t key);

/* Around a call that may load kernels into the current context, or run out of memory for them. */
void begin_load(struct call *call);
void end_load(struct call *call);

/* Such a call, if it is the first with this object. `end_load` then marks it as seen. */
static inline void begin_first_load(struct call *call, uint64_t object)
{
    uint64_t key = seen_key(object);
    if (!seen_has(key)) {
        call->first_sight = key;
        begin_load(call);
    }
}

/* From any of the driver's structures that describe a launch. */
#define SHAPE_OF(launch)                                                                  \
    ((struct launch_shape){(launch)->gridDimX, (launch)->gridDimY, (launch)->gridDimZ,    \
                           (launch)->blockDimX, (launch)->blockDimY, (launch)->blockDimZ, \
                           (launch)->sharedMemBytes})
