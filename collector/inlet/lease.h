/* Lets a thread that is busy on its own use one stamp for many events, since reading the clock is
 * the dearest part of pushing one. Within a ring, position gives the order.
 *
 * A thread takes the lease itself, while the collector thread offers it. The order across threads
 * stays true because:
 *
 * - Any other thread that publishes an event ends the lease before it returns to the program. So a
 *   holder that learns of that event sees the lease gone, and takes a new stamp.
 * - A thread that finds no holder had taken its stamp before the lease was taken, and the holder
 *   takes a new stamp after that.
 * - The merge reads the holder's head before any other, so it sees whatever those events depend on
 *   even though their stamp is old. */
#pragma once

#include "collector/inlet/ring.h"

enum { LEASE_WITHHELD, LEASE_OFFERED };
/* While it offers the lease, the collector ends it this often. So that is about how early a shared
 * stamp can be. */
enum { LEASE_CHECK_NS = 1000000 };
/* A holder takes a new stamp at each multiple of this. */
enum { SLOTS_PER_STAMP = 64 };

/* One of the two states above, or the address of the holder's ring. */
extern _Atomic uintptr_t current_lease;

/* Ends the lease, if it is held. */
static inline void lease_offer(bool is_offered)
{
    current_lease = is_offered ? LEASE_OFFERED : LEASE_WITHHELD;
}

/* NULL if there is none. */
static inline struct ring *lease_holder(void)
{
    uintptr_t lease = atomic_load_explicit(&current_lease, memory_order_acquire);
    return lease > LEASE_OFFERED ? (struct ring *)lease : NULL;
}

static inline bool lease_is_held(const struct ring *ring)
{
    return atomic_load_explicit(&current_lease, memory_order_acquire) == (uintptr_t)ring;
}

/* At each multiple of SLOTS_PER_STAMP, before the stamp is taken. */
void lease_seek(struct ring *ring, uint64_t head);

/* Every producer calls this after each event that it publishes. */
static inline void lease_after_push(const struct ring *ring)
{
    atomic_signal_fence(memory_order_seq_cst);
    uintptr_t lease = atomic_load_explicit(&current_lease, memory_order_acquire);
    if (__builtin_expect(lease != (uintptr_t)ring && lease > LEASE_OFFERED, 0))
        atomic_compare_exchange_strong(&current_lease, &lease, LEASE_OFFERED);
}
