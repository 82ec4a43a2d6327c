/* Kernels in flight against a model that keeps every launch, on seeded random events. */
#include "tests/unit/collector/gpu_fixture.h"

enum { SEEDS = 30, STEPS = 3000, THREADS = 3, CONTEXTS = 2, STREAMS = 6, EVENTS = 4 };

/* What a wait or an event covers: the launches before `before` that fit. */
struct cover {
    int before;
    uint64_t context, queue; /* queue 0: the whole context */
};

static struct {
    uint64_t context, queue;
    bool is_running;
} launches[STEPS];
static int launch_count;
static uint64_t lives[STREAMS + 1]; /* how often each handle was destroyed */

/* Numbers each distinct queue of work. */
static uint64_t queue_of(struct gpu_target target)
{
    if (target.stream == STREAM_LEGACY)
        return target.context;
    if (target.stream == STREAM_PER_THREAD)
        return target.context + 100 * collector.core.thread;
    return target.stream ? (lives[target.stream] + 1) << 32 | target.stream : 0;
}

static void complete(struct cover cover)
{
    for (int i = 0; i < cover.before; i++)
        if (cover.queue ? launches[i].queue == cover.queue : launches[i].context == cover.context)
            launches[i].is_running = false;
}

static void run_steps(uint64_t random)
{
    struct cover events[EVENTS + 1] = {0}, waits[THREADS + 1] = {0};
    for (int step = 0; step < STEPS; step++) {
        use_thread(1 + random_below(&random, THREADS));
        uint64_t stream = random_below(&random, STREAMS + 1);
        uint64_t event = 1 + random_below(&random, EVENTS), choice = random_below(&random, 16);
        uint64_t context = stream > STREAM_PER_THREAD ? stream : random_below(&random, CONTEXTS);
        struct gpu_target target = {CONTEXT + context % CONTEXTS, .stream = stream};
        struct cover cover = {launch_count, target.context, queue_of(target)};
        if (choice < 8 && stream) {
            launches[launch_count++] = (typeof(launches[0])){cover.context, cover.queue, true};
            SEND(&(struct gpu_launch){.context = target.context}, GPU_LAUNCH, .address = 1,
                 .bytes = stream);
        } else if (choice < 10) {
            events[event] = cover;
            SEND(&target, GPU_EVENT_RECORD, .address = event);
        } else if (choice < 11) {
            complete(events[event]);
            waits[collector.core.thread].before = 0; /* a thread that queries is not waiting */
            SEND(&(struct gpu_target){.event = event}, GPU_IDLE);
        } else if (choice < 13) {
            waits[collector.core.thread] = cover;
            SEND(&target, GPU_WAIT);
        } else if (choice < 15) {
            if (choice == 13)
                complete(waits[collector.core.thread]);
            waits[collector.core.thread].before = 0;
            SEND(NULL, GPU_WAIT_END, .bytes = choice == 13);
        } else if (stream > STREAM_PER_THREAD) {
            lives[stream]++;
            SEND(NULL, GPU_STREAM_DESTROY, .address = stream);
        }
        int64_t running = 0;
        for (int i = 0; i < launch_count; i++)
            running += launches[i].is_running;
        if (gpu_probe(&collector.gpu).kernels_in_flight != running)
            ck_abort_msg("step %d differs from the model", step);
    }
}

START_TEST(kernels_in_flight_match_a_naive_model)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        start();
        launch_count = 0;
        run_steps(seed * 0x9e3779b97f4a7c15);
        ck_assert_int_eq(gpu_probe(&collector.gpu).kernels_total, launch_count);
        for (int context = 0; context < CONTEXTS; context++)
            SEND(&(struct gpu_target){.context = CONTEXT + context}, GPU_IDLE);
        ck_assert_uint_eq(collector.gpu.streams.busy.count + collector.gpu.streams.open.count, 0);
        finish();
    }
}

RUN_TESTS(kernels_in_flight_match_a_naive_model)
