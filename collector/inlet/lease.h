/* Lets a thread that is busy on its own use one stamp for many events, since reading the clock is
 * the dearest part of pushing one. Within a ring, position gives the order.
 *
 * The collector thread grants the lease, under the drain lock, to a ring that alone had events. The
 * order across threads stays true because:
 *
 * - Any other thread that publishes an event ends the lease before it returns to the program. So a
 *   holder that learns of that event sees the lease gone, and takes a new stamp.
 * - A thread that finds no lease had taken its stamp before the grant, and the holder takes a new
 *   stamp after each grant.
 * - The merge reads the holder's head before any other, so it sees whatever those events depend on
 *   even though their stamp is old. */
#pragma once

#include "collector/inlet/ring.h"

enum { NO_LEASE = 1 };
/* While a lease is out, the collector looks this often whether the holder is still busy. So that is
 * about how early a shared stamp can be. */
enum { LEASE_CHECK_NS = 1000000 };

/* NO_LEASE, or a number that no earlier grant had. */
extern _Atomic uint64_t current_lease;

void lease_init(void);
/* Under the drain lock. A NULL ring ends the lease. */
void lease_give(struct ring *ring);
/* The ring that had the last grant, or NULL. Under the drain lock. */
struct ring *lease_last_holder(void);
void lease_settle(struct ring *ring, uint64_t lease);

static inline bool lease_is_held(const struct ring *ring)
{
    return atomic_load_explicit(&current_lease, memory_order_acquire) == ring->lease;
}

/* Every producer calls this after each event that it publishes. */
static inline void lease_after_push(struct ring *ring)
{
    atomic_signal_fence(memory_order_seq_cst);
    uint64_t lease = atomic_load_explicit(&current_lease, memory_order_acquire);
    if (__builtin_expect(lease != ring->lease && lease != NO_LEASE, 0))
        lease_settle(ring, lease);
}
