/* Feeds the events of many rings to the collector in stamp order. Under the drain lock. Zero is
 * ready. */
#pragma once

#include "collector/inlet/order.h"
#include "collector/inlet/ring.h"

/* A ring that has events at or before the horizon. */
struct merge_source {
    uint64_t stamp; /* of its next event */
    uint64_t next, end;
    struct ring *ring;
};

struct merge {
    VECTOR(struct merge_source) heap;
    uint64_t slots; /* read so far */
    /* The ring that had all of the last merge's events, if one had, and their slots. */
    struct ring *lone_ring;
    uint64_t lone_slots;
    _Alignas(8) char scratch[MAX_PAYLOAD_BYTES];
};

void merge_deinit(struct merge *merge);
/* `rings` is the head of the list, which may grow meanwhile. */
void merge_rings(struct merge *merge, struct ring *_Atomic *rings, struct horizon horizon,
                 struct collector *collector);
