/* The breakdown of a device whose true use the test keeps by itself. */
#include "tests/unit/gpu_fixture.h"

static int64_t own_bytes, other_bytes;

static void poll(enum poll_role role, bool is_valid)
{
    struct gpu_poll figures = {
        .used_bytes = {own_bytes, own_bytes + other_bytes, CAPTURE_UNKNOWN},
        .free_bytes = 9000 * MIB - own_bytes - other_bytes,
        .other_process_bytes = other_bytes,
    };
    SEND(&figures, GPU_POLL);
    struct gpu_poll_end end = {CONTEXT, 0, role, is_valid};
    SEND(&end, GPU_POLL_END);
}

static void take(uint64_t address, int64_t bytes, int64_t padding)
{
    own_bytes += bytes + padding;
    allocate(ORIGIN_PLAIN, address << 32, bytes, 1);
}

static void make_context(bool is_measured)
{
    start();
    other_bytes = 1000 * MIB;
    poll(POLL_BEFORE, is_measured);
    own_bytes = 300 * MIB;
    other_bytes += 50 * MIB;
    SEND(&(struct gpu_context){.is_primary = true}, GPU_CONTEXT, .address = CONTEXT);
    poll(POLL_AFTER_CONTEXT, true);
}

static struct capture_breakdown now(void)
{
    return breakdown_now(&collector, device_get(&collector, 0), BREAKDOWN_AT_END);
}

START_TEST(costs_are_measured_past_other_threads_and_processes)
{
    make_context(true);
    poll(POLL_BEFORE, true);
    own_bytes += 20 * MIB;
    other_bytes += 5 * MIB;
    take(1, 100 * MIB, 0);
    poll(POLL_AFTER_MODULE, true);
    own_bytes += 7 * MIB;
    poll(POLL_PLAIN, true);
    struct capture_breakdown breakdown = now();
    ck_assert_int_eq(breakdown.context_bytes, 300 * MIB);
    ck_assert_int_eq(breakdown.module_bytes, 20 * MIB);
    ck_assert_int_eq(breakdown.unexplained_bytes, 7 * MIB);
    ck_assert_int_eq(breakdown.used_bytes, own_bytes + other_bytes);
    ck_assert_int_eq(device_get(&collector, 0)->marks[MARK_PEAK].unexplained_bytes, 0);
    collector_deinit(&collector);
}

START_TEST(a_poll_that_raced_is_not_used)
{
    make_context(false);
    own_bytes += 100 * MIB;
    poll(POLL_PLAIN, false);
    allocate(ORIGIN_PLAIN, 0x1000, 100 * MIB, 1);
    struct capture_breakdown breakdown = now();
    ck_assert_int_eq(breakdown.context_bytes, CAPTURE_UNKNOWN);
    ck_assert_int_eq(breakdown.unexplained_bytes, 300 * MIB);
    ck_assert_int_eq(breakdown.used_bytes, own_bytes + other_bytes);
    collector_deinit(&collector);
}

START_TEST(figures_that_exceed_the_use_become_unknown)
{
    make_context(true);
    own_bytes -= 10 * MIB;
    poll(POLL_PLAIN, true);
    ck_assert_int_eq(now().context_bytes, CAPTURE_UNKNOWN);
    ck_assert_int_eq(now().unexplained_bytes, own_bytes);
    take(1, 5000 * MIB, -5000 * MIB);
    poll(POLL_PLAIN, true);
    ck_assert_int_eq(now().used_bytes, CAPTURE_UNKNOWN);
    ck_assert_int_eq(now().unexplained_bytes, CAPTURE_UNKNOWN);
    collector_deinit(&collector);
}

START_TEST(growth_is_neither_rounding_nor_warm_up)
{
    make_context(true);
    const struct device *device = device_get(&collector, 0);
    for (int i = 1; i <= 20; i++) {
        take(i, MIB / 2, 3 * MIB / 2);
        other_bytes += 10 * MIB;
        poll(POLL_PLAIN, true);
    }
    ck_assert_int_eq(breakdown_growth(device), 0);
    for (int i = 0; i < 20; i++) {
        own_bytes += 3 * MIB;
        poll(POLL_PLAIN, true);
    }
    ck_assert_int_eq(breakdown_growth(device), 60 * MIB);
    for (int i = 0; i < 40; i++)
        poll(POLL_PLAIN, true);
    ck_assert_int_eq(breakdown_growth(device), 0);
    collector_deinit(&collector);
}

START_TEST(generations_rise_and_old_contexts_are_forgotten)
{
    make_context(true);
    for (int round = 0; round < 1000; round++) {
        begin_release(RELEASE_PRIMARY, 0, 0, 0, 0);
        SEND(NULL, GPU_RELEASED);
        ck_assert_int_eq(gpu_probe(&collector).max_generation_observed, round);
        SEND(&(struct gpu_context){.is_primary = true}, GPU_CONTEXT, .address = CONTEXT);
    }
    ck_assert_uint_lt(collector.gpu->devices.contexts.count, 200);
    ck_assert_int_eq(now().used_bytes, CAPTURE_UNKNOWN);
    collector_deinit(&collector);
}

RUN_TESTS(costs_are_measured_past_other_threads_and_processes, a_poll_that_raced_is_not_used,
          figures_that_exceed_the_use_become_unknown, growth_is_neither_rounding_nor_warm_up,
          generations_rise_and_old_contexts_are_forgotten)
