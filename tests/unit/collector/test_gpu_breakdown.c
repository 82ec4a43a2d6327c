/* The breakdown of a device whose true use the test keeps by itself. */
#include "tests/unit/collector/gpu_fixture.h"

enum { CAPACITY_MIB = 9000 };
static int64_t own_bytes, other_bytes, unseen_bytes;

static void begin_poll(bool has_lists)
{
    int64_t used = own_bytes + other_bytes + unseen_bytes;
    struct gpu_poll figures = gpu_poll_unknown(0);
    figures.used_bytes[GAUGE_DRIVER] = used;
    figures.free_bytes = CAPACITY_MIB * MIB - used;
    figures.pool_cache_bytes = figures.graph_reserved_bytes = 0;
    if ((figures.has_lists = has_lists)) {
        figures.used_bytes[GAUGE_PROCESS] = own_bytes;
        figures.used_bytes[GAUGE_NVML] = used;
        figures.card_free_bytes = figures.free_bytes;
        figures.other_process_bytes = other_bytes;
    }
    SEND(&figures, GPU_POLL);
}

static void poll(void)
{
    begin_poll(false);
    SEND(NULL, GPU_POLL_END, .bytes = true);
}

static void list(void)
{
    begin_poll(true);
    SEND(NULL, GPU_POLL_END, .bytes = true);
}

static void take(uint64_t address, int64_t bytes, int64_t padding)
{
    own_bytes += bytes + padding;
    allocate(ORIGIN_PLAIN, address << 32, bytes, 1);
}

static void load(int64_t bytes, bool is_polled)
{
    own_bytes += bytes;
    struct gpu_load call = {CONTEXT, 0, is_polled};
    SEND(&call, GPU_LOAD);
}

static void make_context(bool is_polled)
{
    start();
    other_bytes = 1000 * MIB;
    list();
    own_bytes = 300 * MIB;
    other_bytes += 50 * MIB;
    struct gpu_context made = {0, true, is_polled};
    SEND(&made, GPU_CONTEXT, .address = CONTEXT);
    list();
}

static struct capture_breakdown at(int mark)
{
    return breakdown_at(&collector.gpu, device_get(&collector.gpu, 0), mark);
}

static struct capture_breakdown now(void)
{
    return at(BREAKDOWN_AT_END);
}

static int64_t grown(void)
{
    return growth_bytes(&device_get(&collector.gpu, 0)->confirmed_growth);
}

START_TEST(costs_are_measured_past_other_threads_and_processes)
{
    make_context(true);
    other_bytes += 5 * MIB;
    take(1, 100 * MIB, 0);
    load(20 * MIB, true);
    poll();
    list();
    own_bytes += 7 * MIB;
    poll();
    struct capture_breakdown breakdown = now();
    ck_assert_int_eq(breakdown.context_bytes, 300 * MIB);
    ck_assert_int_eq(breakdown.module_bytes, 20 * MIB);
    ck_assert_int_eq(breakdown.unexplained_bytes, 7 * MIB);
    ck_assert_int_eq(breakdown.used_bytes, own_bytes + other_bytes);
    ck_assert_int_eq(at(MARK_PEAK).module_bytes, 20 * MIB);
    ck_assert_int_eq(at(MARK_PEAK).other_process_bytes, other_bytes);
    ck_assert_int_eq(at(MARK_PEAK).unexplained_bytes, 0);
    finish();
}

START_TEST(a_poll_that_raced_is_not_used)
{
    make_context(false);
    own_bytes += 100 * MIB;
    begin_poll(false);
    SEND(NULL, GPU_POLL_END, .bytes = false);
    allocate(ORIGIN_PLAIN, 0x1000, 100 * MIB, 1);
    struct capture_breakdown breakdown = now();
    ck_assert_int_eq(breakdown.context_bytes, CAPTURE_UNKNOWN);
    ck_assert_int_eq(breakdown.unexplained_bytes, 300 * MIB);
    ck_assert_int_eq(breakdown.used_bytes, own_bytes + other_bytes);
    finish();
}

START_TEST(a_poll_that_ends_late_does_not_measure_a_later_load)
{
    make_context(true);
    use_thread(2);
    begin_poll(false);
    use_thread(1);
    load(20 * MIB, true);
    use_thread(2);
    SEND(NULL, GPU_POLL_END, .bytes = true);
    poll();
    ck_assert_int_eq(now().module_bytes, 20 * MIB);
    finish();
}

START_TEST(overlapping_loads_count_as_one_and_unmeasured_ones_as_unexplained)
{
    make_context(true);
    load(3 * MIB, false);
    load(4 * MIB, true);
    poll();
    load(10 * MIB, false);
    poll();
    ck_assert_int_eq(now().module_bytes, 7 * MIB);
    ck_assert_int_eq(now().unexplained_bytes, 10 * MIB);
    finish();
}

START_TEST(a_neighbour_that_moves_between_lists_is_not_unexplained)
{
    for (int64_t move = -200 * MIB; move <= 200 * MIB; move += 400 * MIB) {
        own_bytes = 0;
        unseen_bytes = 2000 * MIB;
        make_context(true);
        own_bytes += 9 * MIB;
        unseen_bytes += move;
        take(1, 100 * MIB, 0);
        poll();
        unseen_bytes += move;
        list();
        struct capture_breakdown peak = at(MARK_PEAK);
        ck_assert_int_eq(peak.unseen_process_bytes, 2000 * MIB + move);
        ck_assert_int_eq(peak.other_process_bytes, other_bytes);
        ck_assert_int_eq(peak.context_bytes, 300 * MIB);
        ck_assert_int_eq(peak.unexplained_bytes, 9 * MIB);
        finish();
    }
}

START_TEST(rounding_is_named_only_where_polls_show_it)
{
    for (int64_t padding = 0; padding <= MIB; padding += MIB) {
        own_bytes = 0;
        make_context(true);
        own_bytes += 77 * MIB;
        for (int i = 1; i <= 3; i++) {
            take(i, 3 * MIB, padding);
            poll();
        }
        take(4, 5 * MIB, padding);
        ck_assert_int_eq(at(MARK_PEAK).rounding_bytes, 4 * padding);
        ck_assert_int_eq(at(MARK_PEAK).unexplained_bytes, 77 * MIB);
        finish();
    }
}

START_TEST(figures_that_exceed_the_use_become_unknown)
{
    make_context(true);
    own_bytes -= 10 * MIB;
    list();
    ck_assert_int_eq(now().context_bytes, CAPTURE_UNKNOWN);
    ck_assert_int_eq(now().unexplained_bytes, own_bytes);
    take(1, 5000 * MIB, -5000 * MIB);
    list();
    ck_assert_int_eq(now().used_bytes, CAPTURE_UNKNOWN);
    ck_assert_int_eq(now().unexplained_bytes, CAPTURE_UNKNOWN);
    finish();
}

START_TEST(growth_is_not_rounding_a_neighbour_or_warm_up)
{
    make_context(true);
    for (int i = 1; i <= 20; i++) {
        take(i, MIB / 2, 3 * MIB / 2);
        other_bytes += 10 * MIB;
        list();
    }
    ck_assert_int_eq(grown(), 0);
    for (int i = 0; i < 20; i++) {
        unseen_bytes += 100 * MIB;
        poll();
        ck_assert_int_eq(grown(), 0);
    }
    list();
    ck_assert_int_eq(grown(), 0);
    for (int i = 0; i < 20; i++) {
        own_bytes += 3 * MIB;
        poll();
    }
    list();
    ck_assert_int_eq(grown(), 60 * MIB);
    for (int i = 0; i < 40; i++)
        list();
    ck_assert_int_eq(grown(), 0);
    finish();
}

START_TEST(generations_rise_and_old_contexts_are_forgotten)
{
    make_context(true);
    for (int round = 0; round < 1000; round++) {
        begin_release(RELEASE_PRIMARY, 0, 0, 0, 0);
        SEND(NULL, GPU_RELEASED);
        ck_assert_int_eq(gpu_probe(&collector.gpu).max_generation_observed, round);
        SEND(&(struct gpu_context){.is_primary = true}, GPU_CONTEXT, .address = CONTEXT);
    }
    ck_assert_uint_lt(collector.gpu.devices.contexts.count, 200);
    ck_assert_int_eq(now().used_bytes, CAPTURE_UNKNOWN);
    finish();
}

RUN_TESTS(costs_are_measured_past_other_threads_and_processes, a_poll_that_raced_is_not_used,
          a_poll_that_ends_late_does_not_measure_a_later_load,
          overlapping_loads_count_as_one_and_unmeasured_ones_as_unexplained,
          a_neighbour_that_moves_between_lists_is_not_unexplained,
          rounding_is_named_only_where_polls_show_it, figures_that_exceed_the_use_become_unknown,
          growth_is_not_rounding_a_neighbour_or_warm_up,
          generations_rise_and_old_contexts_are_forgotten)
