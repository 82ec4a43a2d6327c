/* Hands out the events of many rings in stamp order. Under the drain lock. */
#pragma once

#include "collector/base/vector.h"
#include "collector/inlet/order.h"
#include "collector/inlet/ring.h"

/* A ring that has events at or before the horizon. */
struct merge_source {
    uint64_t stamp; /* of its next event */
    uint64_t next, end;
    struct ring *ring;
};

/* Zero is ready. */
struct merge {
    VECTOR(struct merge_source) heap;
    uint64_t slots;   /* read so far */
    uint64_t time_ns; /* of the last horizon */
    _Alignas(8) char scratch[MAX_PAYLOAD_BYTES];
};

/* Events of one ring that no other ring's come between: at least one, and none after a stamp. */
struct batch {
    struct ring *ring;
    uint64_t next, end, last_stamp;
    const struct horizon *horizon;
    char *scratch;
};

/* Takes every event of the batch, and returns the position after them. */
typedef uint64_t batch_reader(const struct batch *batch);

/* `rings` is the head of the list, which may grow meanwhile. */
void merge_rings(struct merge *merge, struct ring *_Atomic *rings, struct horizon horizon,
                 batch_reader *read);

static inline const struct memory_action *batch_action(const struct batch *batch)
{
    return ring_slot(batch->ring, batch->next);
}

/* It is aligned to 8 bytes, and lasts until the next event's is read. */
static inline const void *batch_payload(const struct batch *batch)
{
    size_t bytes = batch_action(batch)->payload_bytes;
    return bytes ? ring_read_payload(batch->ring, batch->next + 1, bytes, batch->scratch) : NULL;
}

/* Moves on to the next event. False if the batch has no more. */
static inline bool batch_advance(struct batch *batch)
{
    batch->next += ring_slots_for(batch_action(batch)->payload_bytes);
    return batch->next != batch->end && batch_action(batch)->order <= batch->last_stamp;
}
