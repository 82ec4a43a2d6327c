/* One thread's queue of events: it alone pushes, and whoever holds the drain lock reads. Zero is
 * empty. */
#pragma once

#include "collector/inlet/events.h"

#include <stdatomic.h>
#include <string.h>

enum { RING_SLOTS = 16384 };

struct ring {
    /* The producer's. The release store of `head` makes the slots below it visible. */
    _Atomic uint64_t head;
    uint64_t limit;      /* it may fill the slots below this without looking at `tail` */
    uint64_t stamp;      /* its last */
    uint64_t seeks_from; /* it leaves the lease alone until `head` is here */
    uint32_t generation; /* the fork generation in which it joined the inlet */

    /* The reader's. The release store of `tail` says that the slots below it have been read. */
    _Alignas(64) _Atomic uint64_t tail;
    struct ring *next;
    uint32_t number; /* rings are counted from 0 */

    _Alignas(64) struct memory_action slots[RING_SLOTS];
};

static inline struct memory_action *ring_slot(struct ring *ring, uint64_t position)
{
    return &ring->slots[position % RING_SLOTS];
}

static inline uint64_t ring_slots_for(uint64_t payload_bytes)
{
    return 1 + (payload_bytes + sizeof(struct memory_action) - 1) / sizeof(struct memory_action);
}

/* How much of a payload that starts at `position` fits before the ring wraps. */
static inline size_t ring_unwrapped_bytes(uint64_t position, size_t payload_bytes)
{
    size_t room = (RING_SLOTS - position % RING_SLOTS) * sizeof(struct memory_action);
    return payload_bytes < room ? payload_bytes : room;
}

static inline void ring_write_payload(struct ring *ring, uint64_t position, const void *payload,
                                      size_t bytes)
{
    size_t first = ring_unwrapped_bytes(position, bytes);
    if (first == bytes) {
        memcpy(ring_slot(ring, position), payload, bytes);
    } else {
        memcpy(ring_slot(ring, position), payload, first);
        memcpy(ring->slots, (const char *)payload + first, bytes - first);
    }
}

/* Returns the payload in place, or joined in `scratch` if it wraps. */
static inline const void *ring_read_payload(struct ring *ring, uint64_t position, size_t bytes,
                                            char *scratch)
{
    size_t first = ring_unwrapped_bytes(position, bytes);
    if (first == bytes)
        return ring_slot(ring, position);
    memcpy(scratch, ring_slot(ring, position), first);
    memcpy(scratch + first, ring->slots, bytes - first);
    return scratch;
}
