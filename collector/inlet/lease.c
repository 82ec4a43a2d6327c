#include "collector/inlet/lease.h"

#include "common/system.h"

/* Threads that run at once would only take the lease from each other. So one whose lease did not
 * last to its next stamp leaves it alone for this long. */
enum { RETRY_SLOTS = 4096 };

_Alignas(64) _Atomic uintptr_t current_lease;

void lease_seek(struct ring *ring, uint64_t head)
{
    uintptr_t lease = atomic_load_explicit(&current_lease, memory_order_relaxed);
    if (lease == (uintptr_t)ring) {
        ring->seeks_from = 0;
    } else if (lease == LEASE_OFFERED && head >= ring->seeks_from) {
        ring->seeks_from = head + RETRY_SLOTS;
        atomic_compare_exchange_strong(&current_lease, &lease, (uintptr_t)ring);
        instruction_fence();
    }
}
