#include "collector/inlet/inlet.h"

#include "collector/base/lock.h"
#include "collector/inlet/merge.h"

static struct {
    struct ring *_Atomic rings;
    _Atomic uint32_t backlog_step;
    void (*on_backlog)(void);

    _Alignas(64) struct lock drain_lock;
    atomic_bool has_failed;
    struct collector collector;
    struct merge merge;
} inlet;

struct question {
    void (*ask)(struct collector *, void *);
    void *argument;
};

void inlet_init(const struct settings *settings, void (*on_backlog)(void))
{
    inlet.rings = NULL;
    inlet.backlog_step = RING_SLOTS / 2;
    inlet.on_backlog = on_backlog;
    inlet.has_failed = false;
    inlet.merge.heap = (typeof(inlet.merge.heap)){0};
    lease_init();
    collector_init(&inlet.collector, settings);
}

void inlet_deinit(void)
{
    for (struct ring *ring = inlet.rings; ring; ring = ring->next)
        released_pieces_deinit(&ring->releases.pieces);
    merge_deinit(&inlet.merge);
    collector_deinit(&inlet.collector);
}

void inlet_set_backlog_step(uint32_t step)
{
    inlet.backlog_step = step;
}

void inlet_add_ring(struct ring *ring)
{
    ring->generation = fork_generation;
    ring->next = inlet.rings;
    while (!atomic_compare_exchange_weak(&inlet.rings, &ring->next, ring))
        ;
    if (ring->next)
        order_add_producer();
}

struct ring *inlet_rings(void)
{
    return inlet.rings;
}

static void merge_and_ask(void *argument)
{
    const struct question *question = argument;
    struct horizon horizon = order_horizon();
    merge_rings(&inlet.merge, &inlet.rings, horizon, &inlet.collector);
    if (question->ask)
        question->ask(&inlet.collector, question->argument);
}

bool inlet_drain(void (*ask)(struct collector *, void *), void *argument)
{
    lock_take(&inlet.drain_lock);
    bool is_sound =
        !inlet.has_failed && heap_guard(merge_and_ask, &(struct question){ask, argument});
    if (!is_sound) {
        inlet_fail();
        for (struct ring *ring = inlet.rings; ring; ring = ring->next)
            ring->tail = ring->head;
    }
    lock_release(&inlet.drain_lock);
    return is_sound;
}

static void give_lease(struct collector *collector, void *is_given)
{
    enum { BUSY_SLOTS = 256 };
    (void)collector;
    bool is_busy = inlet.merge.lone_ring && inlet.merge.lone_slots >= BUSY_SLOTS;
    lease_give(is_busy ? inlet.merge.lone_ring : NULL);
    *(bool *)is_given = is_busy;
}

uint64_t inlet_serve(void)
{
    bool is_given = false;
    inlet_drain(give_lease, &is_given);
    return is_given ? LEASE_CHECK_NS : UINT64_MAX;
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
    while (room_in(ring) < slots) {
        uint64_t mask = system_block_signals();
        inlet_drain(NULL, NULL);
        system_restore_signals(mask);
    }
    if (ring->limit)
        inlet.on_backlog();
    uint64_t room = room_in(ring), step = inlet.backlog_step;
    ring->limit =
        atomic_load_explicit(&ring->head, memory_order_relaxed) + (room < step ? room : step);
}
