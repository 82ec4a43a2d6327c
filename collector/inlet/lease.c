#include "collector/inlet/lease.h"

#include "collector/inlet/order.h"

_Alignas(64) _Atomic uint64_t current_lease = NO_LEASE;
static _Alignas(64) struct ring *last_holder;
static uint64_t last_lease = NO_LEASE;

void lease_init(void)
{
    current_lease = NO_LEASE;
    last_holder = NULL;
}

void lease_give(struct ring *ring)
{
    bool is_out = current_lease != NO_LEASE;
    if (ring && (!is_out || ring != last_holder)) {
        last_holder = ring;
        ring->granted = ++last_lease;
        current_lease = last_lease;
    } else if (!ring && is_out) {
        current_lease = NO_LEASE;
    }
}

struct ring *lease_last_holder(void)
{
    return last_holder;
}

void lease_settle(struct ring *ring, uint64_t lease)
{
    if (lease == ring->granted) {
        ring->stamp = order_stamp();
        ring->lease = lease;
    } else {
        current_lease = NO_LEASE;
    }
}
