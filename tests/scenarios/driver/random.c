/* Seeded random steps on several threads and two devices. Arguments: seed, steps, threads.
 *
 * Threads share their slots, so one frees what another allocated. Taking turns, every observer sees
 * the steps in one order and must find the same peak. In a race only the totals are certain. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "tests/scenarios/driver/scenario.h"

enum { SLOTS = 48, MAX_THREADS = 16 };

#define KIND(hold) {#hold, hold}
static const struct {
    const char *site;
    hold_function *hold;
} kinds[] = {
    KIND(hold_plain),      KIND(hold_pitched),  KIND(hold_managed), KIND(hold_pinned),
    KIND(hold_registered), KIND(hold_array),    KIND(hold_mipmap),  KIND(hold_pooled),
    KIND(hold_own_pool),   KIND(hold_retained), KIND(hold_graph),   KIND(hold_mapped),
};

static struct slot {
    pthread_mutex_t lock;
    struct holding holding;
    bool from_graph;
} slots[SLOTS];

/* Held for writing by a step during which no other thread may call CUDA. */
static pthread_rwlock_t world = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static bool taking_turns;

static size_t below(unsigned short *state, size_t limit)
{
    return nrand48(state) % limit;
}

static void enter(bool alone)
{
    if (alone || taking_turns)
        pthread_rwlock_wrlock(&world);
    else
        pthread_rwlock_rdlock(&world);
}

/* Touches the last bytes of a plain block, the closest that a correct program comes to an overrun.
 */
static void touch(const struct holding *holding)
{
    char byte;
    if (!holding->address || !holding->ends_with_context)
        return;
    use_device(holding->device);
    CUdeviceptr last = holding->address + holding->booking.bytes - 1;
    OK(cu.Memcpy((uintptr_t)&byte, last, 1));
}

static void toggle_a_slot(unsigned short *state, int device)
{
    struct slot *slot = &slots[below(state, SLOTS)];
    size_t kind = below(state, sizeof kinds / sizeof *kinds);
    size_t bytes = 1 + below(state, (size_t)1 << (8 + below(state, 16)));
    enter(kinds[kind].hold == hold_graph);
    pthread_mutex_lock(&slot->lock);
    if (slot->holding.release) {
        touch(&slot->holding);
        use_device(device);
        release(&slot->holding);
    } else {
        at_site(kinds[kind].site);
        slot->holding = kinds[kind].hold(device, bytes);
        slot->from_graph = kinds[kind].hold == hold_graph;
    }
    pthread_mutex_unlock(&slot->lock);
}

/* The documentation does not say what a reset does to a graph's memory, so that is freed first. */
static void reset(int device)
{
    for (struct slot *slot = slots; slot < slots + SLOTS; slot++)
        if (slot->holding.release && slot->from_graph && slot->holding.device == device)
            release(&slot->holding);
    use_device(device);
    OK(cu.CtxSynchronize());
    reset_device(device);
    for (struct slot *slot = slots; slot < slots + SLOTS; slot++)
        if (slot->holding.release && slot->holding.ends_with_context &&
            slot->holding.device == device)
            forget(&slot->holding);
}

static void take_a_step(unsigned short *state)
{
    int device = (int)below(state, last_device + 1);
    size_t roll = below(state, 1000);
    if (roll < 800) {
        toggle_a_slot(state, device);
    } else if (roll < 940) {
        enter(false);
        const struct gpu *gpu = use_device(device);
        launch(gpu->kernels[below(state, KERNELS)], gpu->stream);
        book_counts.kernels_total++;
    } else if (roll < 960) {
        enter(false);
        OK(cu.StreamSynchronize(use_device(device)->stream));
    } else if (roll < 985) {
        enter(true);
        OK(cu.MemPoolTrimTo(use_device(device)->pool, 0));
        OK(cu.CtxSynchronize());
        OK(cu.DeviceGraphMemTrim(device));
    } else if (roll < 996) {
        enter(false);
        use_device(device);
        run_out_of_memory(MORE_THAN_ANY_DEVICE);
    } else {
        enter(true);
        reset(device);
    }
    pthread_rwlock_unlock(&world);
}

static void *take_steps(void *thread_number)
{
    unsigned long seed = number_argument(0, 1);
    unsigned short state[3] = {seed >> 16, seed, (uintptr_t)thread_number};
    for (unsigned long step = number_argument(1, 1000); step > 0; step--) {
        take_a_step(state);
        if (taking_turns && below(state, 16) == 0)
            sched_yield();
    }
    return NULL;
}

static void run_threads(void)
{
    pthread_t threads[MAX_THREADS];
    uintptr_t count = number_argument(2, 4);
    if (count > MAX_THREADS)
        count = MAX_THREADS;
    for (int device = 0; device <= last_device; device++)
        use_device(device);
    for (uintptr_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, take_steps, (void *)i) != 0)
            exit(EXIT_FAILURE);
    for (uintptr_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    for (int device = 0; device <= last_device; device++) {
        use_device(device);
        OK(cu.CtxSynchronize());
    }
}

void scenario_random_turns(void)
{
    taking_turns = true;
    run_threads();
}

void scenario_random_race(void)
{
    run_threads();
}
