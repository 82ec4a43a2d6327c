/* The way into the process's one collector: the rings, and the drain lock. Any thread. */
#pragma once

#include "collector/inlet/lease.h"
#include "collector/inlet/order.h"
#include "collector/inlet/ring.h"

/* Starts afresh, as a forked child must. `on_backlog` is called by a producer each time it has
 * filled another `step` slots, at most half a ring. */
void inlet_init(const struct settings *settings, void (*on_backlog)(void));
void inlet_deinit(void);
void inlet_set_backlog_step(uint32_t step);

/* Rings are never taken out; a new thread goes on where an ended one stopped. */
void inlet_add_ring(struct ring *ring);
struct ring *inlet_rings(void);

/* Applies every event published so far, then calls `ask`, if given, under the drain lock and inside
 * heap_guard. False once the collector has run out of memory; events are then thrown away. The
 * caller has blocked signals, whose handlers could want the lock again. */
bool inlet_drain(void (*ask)(struct collector *, void *), void *argument);
/* The collector thread's drain, which also gives out the lease. Returns the longest that it may
 * sleep before the next. */
uint64_t inlet_serve(void);
/* For a collector thread that ends. */
void inlet_end_lease(void);
/* Stops tracking for good, because an event could not be recorded. */
void inlet_fail(void);
/* Rises with every event applied. Under the drain lock. */
uint64_t inlet_progress(void);

void inlet_make_room(struct ring *ring, uint64_t slots);

enum stamping {
    STAMP_OWN,
    STAMP_SHARED, /* under the lease, the event may take the time of one shortly before it */
};

/* Costs a stamp, four stores and a release store. A producer that finds its ring full drains. */
static inline __attribute__((always_inline)) void inlet_push(struct ring *ring,
                                                             struct memory_action action,
                                                             const void *payload,
                                                             enum stamping stamping)
{
    enum { SLOTS_PER_STAMP = 64 };
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    uint64_t slots = ring_slots_for(action.payload_bytes);
    if (__builtin_expect(head + slots > ring->limit, 0))
        inlet_make_room(ring, slots);
    if (payload)
        ring_write_payload(ring, head + 1, payload, action.payload_bytes);
    if (stamping == STAMP_OWN || !lease_is_held(ring) || head % SLOTS_PER_STAMP < slots)
        ring->stamp = order_stamp();
    action.order = ring->stamp;
    *ring_slot(ring, head) = action;
    atomic_store_explicit(&ring->head, head + slots, memory_order_release);
    lease_after_push(ring);
}
