/* Rings, stamps and the merge with real threads. One address is handed from thread to thread, so
 * any event merged out of order shows as a wrong peak, a leak or a note. */
#include "collector/inlet/control.h"
#include "collector/instance.h"
#include "tests/unit/unit.h"

#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4, TURNS = 30000, SHARED_ADDRESS = 16, SHARED_BYTES = 1000 };

static struct ring rings[THREADS];
static pthread_mutex_t owner = PTHREAD_MUTEX_INITIALIZER;
static bool is_allocated;
static atomic_bool is_done;

static void ignore_backlog(void)
{
}

static void *produce(void *argument)
{
    struct ring *ring = argument;
    inlet_add_ring(ring);
    /* Payloads of changing length fall across the ring's end. */
    char note[200];
    memset(note, 'n', sizeof note);
    note[40] = 0;
    for (int turn = 0; turn < TURNS; turn++) {
        ring->seeks_from = 0; /* as greedy as can be */
        pthread_mutex_lock(&owner);
        is_allocated = !is_allocated;
        struct memory_action action = {.type = is_allocated ? HOST_ALLOC : HOST_FREE,
                                       .address = SHARED_ADDRESS,
                                       .bytes = is_allocated ? SHARED_BYTES : 0};
        inlet_push(ring, action, NULL, STAMP_SHARED);
        pthread_mutex_unlock(&owner);
        action = (struct memory_action){.type = NOTE_ADD, .payload_bytes = 41 + turn % 150};
        inlet_push(ring, action, note, STAMP_OWN);
    }
    return NULL;
}

static void *collect(void *unused)
{
    while (!is_done)
        inlet_serve();
    return unused;
}

static void check_ledger(const struct collector *collector)
{
    const struct ledger *ledger = &collector->host.space->ledger;
    ck_assert_uint_eq(ledger->allocations, THREADS * TURNS / 2);
    ck_assert_uint_eq(ledger_peak(ledger), SHARED_BYTES);
    ck_assert_uint_eq(ledger->live.bytes, 0);
    ck_assert_uint_eq(collector->core.notes.count, 1);
    ck_assert_uint_eq(strlen(collector->core.notes.items->text), 40);
}

static void start(bool use_cycles)
{
    static struct settings settings;
    settings_init(&settings);
    order_init(use_cycles, clock_gettime);
    collector_start(&settings, ignore_backlog);
}

static void run_threads(bool use_cycles, void *(*collecting)(void *))
{
    start(use_cycles);
    pthread_t producers[THREADS], collector;
    is_done = !collecting;
    pthread_create(&collector, NULL, collecting ?: collect, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&producers[i], NULL, produce, &rings[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(producers[i], NULL);
    is_done = true;
    pthread_join(collector, NULL);
    bool is_sound = DRAIN(check_ledger(&the_collector));
    ck_assert(is_sound);
}

START_TEST(the_machines_clock_orders_events)
{
    run_threads(order_cycles_are_sound(), collect);
}
END_TEST

START_TEST(the_counter_orders_events)
{
    run_threads(false, collect);
}
END_TEST

START_TEST(full_rings_drain_themselves)
{
    run_threads(order_cycles_are_sound(), NULL);
}
END_TEST

/* The order may not depend on when the lease is offered, or ended. */
static void *collect_and_lease(void *unused)
{
    for (unsigned turn = 1; !is_done; turn++)
        INLET_DRAIN(lease_offer(turn % 8));
    return unused;
}

START_TEST(shared_stamps_keep_the_order)
{
    run_threads(order_cycles_are_sound(), collect_and_lease);
}
END_TEST

static void push_shared(int thread, enum action_type type)
{
    struct memory_action action = {.type = type, .address = SHARED_ADDRESS, .bytes = SHARED_BYTES};
    inlet_push(&rings[thread], action, NULL, STAMP_SHARED);
}

START_TEST(another_threads_event_ends_the_lease)
{
    start(false);
    inlet_add_ring(&rings[0]);
    inlet_add_ring(&rings[1]);
    for (int i = 0; i < 1000; i++)
        push_shared(0, HOST_FREE);
    ck_assert_uint_eq(inlet_serve(), LEASE_CHECK_NS);
    while (!lease_is_held(&rings[0]))
        push_shared(0, HOST_FREE);
    uint64_t shared = rings[0].stamp;
    push_shared(0, HOST_FREE);
    ck_assert_uint_eq(rings[0].stamp, shared);

    push_shared(1, HOST_ALLOC);
    push_shared(0, HOST_FREE);
    ck_assert_uint_gt(rings[0].stamp, rings[1].stamp);
    ck_assert_uint_eq(inlet_serve(), UINT64_MAX);
}
END_TEST

RUN_TESTS(shared_stamps_keep_the_order, another_threads_event_ends_the_lease,
          the_machines_clock_orders_events, the_counter_orders_events, full_rings_drain_themselves)
