#include "collector/inlet/inlet.h"

#include "collector/base/lock.h"

static struct {
    struct ring *_Atomic rings;
    _Atomic uint32_t backlog_step;
    void (*on_backlog)(void);

    _Alignas(64) struct lock drain_lock;
    atomic_bool has_failed;
    batch_reader *read;
    struct merge merge;
} inlet;

void inlet_init(batch_reader *read, void (*on_backlog)(void))
{
    inlet.rings = NULL;
    inlet.backlog_step = RING_SLOTS / 2;
    inlet.read = read;
    inlet.on_backlog = on_backlog;
    inlet.has_failed = false;
    inlet.merge.heap = (typeof(inlet.merge.heap)){0};
    lease_init();
}

void inlet_set_backlog_step(uint32_t step)
{
    inlet.backlog_step = step;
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

bool inlet_lock(struct drain *drain)
{
    drain->signals = lock_take_masked(&inlet.drain_lock);
    heap_set_escape(drain->escape);
    return !inlet.has_failed;
}

void inlet_merge(void)
{
    merge_rings(&inlet.merge, &inlet.rings, order_horizon(), inlet.read);
}

bool inlet_unlock(struct drain *drain, bool is_sound)
{
    if (!is_sound) {
        inlet_fail();
        for (struct ring *ring = inlet.rings; ring; ring = ring->next)
            ring->tail = ring->head;
    }
    heap_set_escape(NULL);
    lock_release_masked(&inlet.drain_lock, drain->signals);
    return is_sound;
}

static uint64_t give_lease(void)
{
    enum { BUSY_SLOTS = 256 };
    bool is_busy = inlet.merge.lone_ring && inlet.merge.lone_slots >= BUSY_SLOTS;
    lease_give(is_busy ? inlet.merge.lone_ring : NULL);
    return is_busy ? LEASE_CHECK_NS : UINT64_MAX;
}

uint64_t inlet_serve(void)
{
    uint64_t sleep_ns = UINT64_MAX;
    INLET_DRAIN(sleep_ns = give_lease());
    return sleep_ns;
}

void inlet_end_lease(void)
{
    current_lease = NO_LEASE;
}

void inlet_fail(void)
{
    inlet.has_failed = true;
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

void inlet_make_room(struct ring *ring, uint64_t slots)
{
    /* A signal handler forked in the middle of a hook, and the child has returned into it. */
    if (ring->generation != fork_generation)
        return;
    while (room_in(ring) < slots)
        INLET_DRAIN();
    if (ring->limit)
        inlet.on_backlog();
    uint64_t room = room_in(ring), step = inlet.backlog_step;
    ring->limit =
        atomic_load_explicit(&ring->head, memory_order_relaxed) + (room < step ? room : step);
}
