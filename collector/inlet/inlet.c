#include "collector/inlet/inlet.h"

#include "collector/base/lock.h"
#include "collector/base/long_lock.h"
#include "common/patience.h"

#include <errno.h>

struct inlet_flags inlet_flags;

static struct {
    struct ring *_Atomic rings;
    void (*on_backlog)(void);

    _Alignas(64) struct long_lock drain_lock;
    batch_reader *read;
    uint64_t served_slots;
    struct merge merge;
} inlet;

void inlet_init(batch_reader *read, void (*on_backlog)(void))
{
    inlet_flags = (struct inlet_flags){.alarm = UINT64_MAX};
    inlet.rings = NULL;
    inlet.read = read;
    inlet.on_backlog = on_backlog;
    inlet.drain_lock = (struct long_lock){0};
    inlet.merge.heap = (typeof(inlet.merge.heap)){0};
    lease_offer(false);
}

void inlet_set_alarm(uint64_t delay_ns)
{
    struct horizon now = order_horizon();
    inlet_flags.alarm = now.stamp + (delay_ns << 32) / (now.ns_per_stamp ?: 1);
}

bool inlet_alarm_is_due(void)
{
    return order_stamp() > inlet_flags.alarm;
}

void inlet_add_ring(struct ring *ring)
{
    ring->generation = fork_generation;
    ring->next = inlet.rings;
    do
        ring->number = ring->next ? ring->next->number + 1 : 0;
    while (!atomic_compare_exchange_weak(&inlet.rings, &ring->next, ring));
    if (ring->next)
        order_add_producer();
}

struct ring *inlet_rings(void)
{
    return inlet.rings;
}

static bool take_drain_lock(void)
{
    struct long_lock *lock = &inlet.drain_lock;
    for (struct patience patience = {0}; !long_lock_take(lock, ROUND_NS);) {
        if (!patience_lasts(&patience, thread_time_ns(long_lock_holder(lock))))
            inlet_fail(ETIMEDOUT);
        if (inlet_flags.failure)
            return false;
    }
    if (long_lock_was_orphaned(lock))
        inlet_fail(ETIMEDOUT);
    return true;
}

bool inlet_lock(struct drain *drain)
{
    drain->signals = system_block_signals();
    drain->has_lock = !inlet_flags.failure && take_drain_lock();
    heap_set_escape(drain->escape);
    return !inlet_flags.failure;
}

void inlet_merge(void)
{
    merge_rings(&inlet.merge, &inlet.rings, order_horizon(), inlet.read);
}

bool inlet_unlock(struct drain *drain, bool is_sound)
{
    if (!is_sound)
        inlet_fail(ENOMEM);
    heap_set_escape(NULL);
    if (drain->has_lock)
        long_lock_release(&inlet.drain_lock);
    system_restore_signals(drain->signals);
    return is_sound;
}

static bool is_busy(void)
{
    enum { BUSY_SLOTS = 256 };
    uint64_t slots = inlet.merge.slots - inlet.served_slots;
    inlet.served_slots = inlet.merge.slots;
    return slots >= BUSY_SLOTS;
}

uint64_t inlet_serve(void)
{
    bool offers = false;
    INLET_DRAIN(offers = is_busy());
    lease_offer(offers);
    return offers ? LEASE_CHECK_NS : UINT64_MAX;
}

void inlet_fail(int reason)
{
    atomic_compare_exchange_strong(&inlet_flags.failure, &(int){0}, reason);
}

bool inlet_is_draining(void)
{
    return long_lock_holder(&inlet.drain_lock);
}

const char *inlet_failure_words(void)
{
    return inlet_flags.failure == ENOMEM
               ? "The profiler ran out of memory."
               : "The profiler gave up, because a thread was stopped in the middle of its work.";
}

uint64_t inlet_progress(void)
{
    return inlet.merge.slots;
}

uint64_t inlet_time_ns(void)
{
    return inlet.merge.time_ns;
}

static uint64_t room_in(struct ring *ring)
{
    return RING_SLOTS - (atomic_load_explicit(&ring->head, memory_order_relaxed) -
                         atomic_load_explicit(&ring->tail, memory_order_acquire));
}

/* False if a signal handler forked in the middle of a hook, and the child has returned into it. */
static bool is_ours(const struct ring *ring)
{
    return ring->generation == fork_generation;
}

bool inlet_make_room(struct ring *ring, uint64_t slots)
{
    enum { BACKLOG_SLOTS = RING_SLOTS / 2 };
    if (!is_ours(ring))
        return false;
    while (room_in(ring) < slots)
        if (!INLET_DRAIN())
            return false;
    if (ring->limit)
        inlet.on_backlog();
    uint64_t room = room_in(ring);
    ring->limit = atomic_load_explicit(&ring->head, memory_order_relaxed) +
                  (room < BACKLOG_SLOTS ? room : BACKLOG_SLOTS);
    return true;
}

void inlet_raise_alarm(const struct ring *ring)
{
    if (is_ours(ring))
        inlet.on_backlog();
}
