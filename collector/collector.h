/* Everything known about the process, as a plain function of its events in order. No hooks or
 * threads are in here. Under the drain lock, where allocations never return NULL. */
#pragma once

#include "collector/host/blocks.h"
#include "collector/host/mappings.h"
#include "collector/inlet/merge.h"
#include "collector/intervals/scopes.h"
#include "collector/intervals/sessions.h"
#include "collector/resident/resident.h"
#include "collector/tensors/searches.h"

/* The thread that fills a ring, and its latest releases, which it may yet take back. */
struct producer {
    uint32_t thread;
    struct host_block freed;
    struct released_pieces unmapped;
};

/* Its parts point to each other, so it never moves. */
struct collector {
    struct core core;
    struct host_blocks host;
    struct mappings mappings;
    struct gpu gpu;
    struct pools pools;
    struct tensors tensors;
    struct searches searches;
    struct scopes scopes;
    struct sessions sessions;
    struct resident resident;
    VECTOR(struct producer) producers; /* by ring */
    struct producer *producer;         /* of the event being applied */
};

void collector_init(struct collector *collector, const struct settings *settings);
/* Checks the invariants that take a pass over everything. */
void collector_check(const struct collector *collector);

/* The events that follow come from this ring. */
void collector_select_ring(struct collector *collector, uint32_t number);
/* `payload` is aligned to 8 bytes, and lasts for this call only. */
void collector_apply(struct collector *collector, const struct memory_action *action,
                     const void *payload);
/* Applies every event of the batch, and returns the position after them. */
uint64_t collector_read(struct collector *collector, struct batch batch);

/* An event published late is older than some that were applied, but time does not go back. */
static inline void collector_advance(struct collector *collector, uint64_t time_ns)
{
    if (time_ns > collector->core.time_ns)
        collector->core.time_ns = time_ns;
}
