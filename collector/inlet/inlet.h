/* The way into the process's one collector: the rings, and the drain lock. Any thread. */
#pragma once

#include "collector/inlet/lease.h"
#include "collector/inlet/merge.h"
#include "common/invariant.h"

/* What every producer reads, on a cache line that is seldom written. */
extern struct inlet_flags {
    _Alignas(64) _Atomic uint64_t alarm; /* a stamp */
    /* Why tracking has stopped for good: ENOMEM, or ETIMEDOUT if a drain never ended. Else 0. */
    atomic_int failure;
} inlet_flags;

/* Starts afresh, as a forked child must. `on_backlog` is called by a producer each time it has
 * filled half a ring, and after each event that is later than the alarm. */
void inlet_init(batch_reader *read, void (*on_backlog)(void));
void inlet_set_alarm(uint64_t delay_ns);
bool inlet_alarm_is_due(void);

/* Rings are never taken out; a new thread goes on where an ended one stopped. */
void inlet_add_ring(struct ring *ring);
struct ring *inlet_rings(void);

/* Reads every event published so far, and then runs the statements, under the drain lock and with
 * signals blocked. They must not jump out; an allocation that fails abandons them. False once
 * tracking has stopped, and events are then thrown away. */
#define INLET_DRAIN(...)                                               \
    ({                                                                 \
        struct drain drain_;                                           \
        volatile bool is_sound_ = false;                               \
        if (inlet_lock(&drain_) && !__builtin_setjmp(drain_.escape)) { \
            inlet_merge();                                             \
            __VA_ARGS__;                                               \
            is_sound_ = true;                                          \
        }                                                              \
        inlet_unlock(&drain_, is_sound_);                              \
    })

struct drain {
    void *escape[5];
    uint64_t signals;
    bool has_lock;
};
bool inlet_lock(struct drain *drain);
void inlet_merge(void);
bool inlet_unlock(struct drain *drain, bool is_sound);

/* The collector thread's drain, which also offers the lease. Returns the longest that it may
 * sleep before the next. */
uint64_t inlet_serve(void);
/* Stops tracking for good. The first reason stands. */
void inlet_fail(int reason);
/* Once tracking has stopped and this is false, no drain will read anything again. */
bool inlet_is_draining(void);
/* The reason, as a sentence. */
const char *inlet_failure_words(void);
/* Under the drain lock: a number that rises with every event read, and the time up to which they
 * have been read. */
uint64_t inlet_progress(void);
uint64_t inlet_time_ns(void);

/* False if the event must be thrown away. */
bool inlet_make_room(struct ring *ring, uint64_t slots);
void inlet_raise_alarm(const struct ring *ring);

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
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    uint64_t slots = ring_slots_for(action.payload_bytes);
    if (__builtin_expect(head + slots > ring->limit, 0) && !inlet_make_room(ring, slots))
        return;
    INVARIANT(action.payload_bytes <= (payload ? MAX_PAYLOAD_BYTES : 0));
    if (payload)
        ring_write_payload(ring, head + 1, payload, action.payload_bytes);
    bool is_due = head % SLOTS_PER_STAMP < slots;
    if (__builtin_expect(is_due, 0))
        lease_seek(ring, head);
    prefetch_for_writing(ring_slot(ring, head + 16));
    if (stamping == STAMP_OWN || is_due || !lease_is_held(ring))
        ring->stamp = order_stamp();
    action.order = ring->stamp;
    *ring_slot(ring, head) = action;
    atomic_store_explicit(&ring->head, head + slots, memory_order_release);
    lease_after_push(ring);
    if (__builtin_expect(
            action.order > atomic_load_explicit(&inlet_flags.alarm, memory_order_relaxed), 0))
        inlet_raise_alarm(ring);
}
