/* What is read from the model: moments, growth, timelines, GPUs' peaks and breakdowns. */
#include "report/analysis/breakdown.h"
#include "report/analysis/gpus.h"
#include "report/analysis/growth.h"
#include "report/analysis/history.h"
#include "report/analysis/ignore.h"
#include "tests/unit/report/fixture.h"

#include <sys/param.h>

START_TEST(a_time_is_read_at_the_nearest_snapshot)
{
    RUN(run);
    struct space *space = add_space(add_process(&run, "app"), "host");
    add_site(space, "a", 0, 7);
    add_site(space, "b", 0, 9);
    add_snapshot(space, 10 * SECOND, (int64_t[SNAPSHOT_SITES]){1, 2});
    add_snapshot(space, 30 * SECOND, (int64_t[SNAPSHOT_SITES]){3, 4});
    add_level(space, 90 * SECOND, 16);
    static const int64_t cases[][4] = {/* asked, read at, a, b */ {5, 5, 0, 0},
                                       {19, 10, 1, 2},
                                       {21, 30, 3, 4},
                                       {80, 90, 7, 9},
                                       {95, 95, 7, 9}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED struct reading reading =
            space_read(space, (struct moment){MOMENT_TIME, cases[i][0] * SECOND});
        ck_assert_int_eq(reading.time_ns, cases[i][1] * SECOND);
        ck_assert_int_eq(reading.sites[0].bytes, cases[i][2]);
        ck_assert_int_eq(reading.sites[1].bytes, cases[i][3]);
        ck_assert_int_eq(reading.bytes, cases[i][2] + cases[i][3]);
    }
}
END_TEST

START_TEST(a_gain_from_a_site_not_on_record_is_the_least_it_can_be)
{
    RUN(run);
    struct space *space = add_space(add_process(&run, "app"), "host");
    add_site(space, "listed", 0, 500);
    add_site(space, "omitted", 0, 300);
    add_snapshot(space, 10 * SECOND, (int64_t[SNAPSHOT_SITES]){200, 0})->omitted_bytes = 40;
    add_level(space, 90 * SECOND, 800);
    SCOPED struct reading change = space_read_change(space, 10 * SECOND, AT_END);
    ck_assert_int_eq(change.sites[0].bytes, 500 - 200);
    ck_assert_int_eq(change.sites[1].bytes, 300 - 40);
    ck_assert_int_eq(change.sites[1].blocks, UNKNOWN);
}
END_TEST

START_TEST(a_leak_grows_but_a_warm_up_and_a_sawtooth_do_not)
{
    RUN(run);
    struct space *space = add_space(add_process(&run, "app"), "host");
    add_site(space, "warm_up", 0, 30 * MIB);
    add_site(space, "leak", 0, 200 * MIB)->allocations = 100;
    add_site(space, "sawtooth", 0, MIB);
    for (int64_t second = 1; second <= 100; second++)
        add_snapshot(space, second * SECOND,
                     (int64_t[SNAPSHOT_SITES]){MIN(second, 30) * MIB, 2 * second * MIB,
                                               (1 + second % 10) * MIB});
    SCOPED struct growths growths = space_growth(space);
    ck_assert_uint_eq(growths.count, 1);
    ck_assert_ptr_eq(growths.items->site, &space->sites.items[1]);
    ck_assert_int_eq(growths.items->since_ns, 50 * SECOND);
    ck_assert_int_eq(growths.items->bytes, 100 * MIB);
    ck_assert_int_eq(growths.items->per_second, 2 * MIB);

    space->sites.items[1].is_ignored = true;
    SCOPED struct growths none = space_growth(space);
    ck_assert_uint_eq(none.count, 0);
}
END_TEST

START_TEST(a_shortened_timeline_keeps_each_stretchs_extremes)
{
    RUN(run);
    struct space *space = add_space(add_process(&run, "app"), "host");
    uint64_t seed = 1;
    for (int time = 0; time < 1000; time++)
        add_level(space, time, (int64_t)random_below(&seed, 100000));
    for (size_t most = 1; most < 1200; most += 37) {
        SCOPED struct timeline timeline = space_timeline(space, most);
        ck_assert_uint_le(timeline.count, most);
        int64_t next_ns = 0;
        array_for_each (point, &timeline) {
            ck_assert_int_eq(point->first_ns, next_ns);
            int64_t high = 0, low = INT64_MAX;
            for (; next_ns <= point->last_ns; next_ns++) {
                high = MAX(high, space->timeline.items[next_ns].last_bytes);
                low = MIN(low, space->timeline.items[next_ns].last_bytes);
            }
            ck_assert_int_eq(point->high_bytes, high);
            ck_assert_int_eq(point->low_bytes, low);
        }
        ck_assert_int_eq(next_ns, 1000);
    }
}
END_TEST

START_TEST(a_shared_gpus_peak_is_the_highest_sum_at_one_instant)
{
    enum { USERS = 5, CHANGES = 200 };
    for (uint64_t round = 1; round <= 20; round++) {
        RUN(run);
        struct space *spaces[USERS];
        for (int user = 0; user < USERS; user++)
            spaces[user] = add_space(add_process(&run, "rank"), "device:0");
        uint64_t seed = round;
        int64_t levels[USERS] = {0}, sum = 0, peak = 0;
        for (int time = 1; time <= CHANGES; time++) {
            uint64_t user = random_below(&seed, USERS);
            int64_t level = 1 + (int64_t)random_below(&seed, 1000);
            sum += level - levels[user];
            levels[user] = level;
            peak = MAX(peak, sum);
            add_level(spaces[user], time, level);
            spaces[user]->marks[MARK_PEAK].held.bytes = MAX(space_peak(spaces[user]), level);
        }
        SCOPED struct gpus gpus = run_gpus(&run, true);
        ck_assert_uint_eq(gpus.count, 1);
        ck_assert_uint_eq(gpus.items->processes, USERS);
        ck_assert_int_eq(gpus.items->peak_bytes, peak);
        ck_assert(gpus.items->peak_is_exact);
    }
}
END_TEST

START_TEST(a_gpu_is_known_by_its_uuid_and_holds_what_running_processes_do)
{
    RUN(run);
    static const char *const names[] = {"device:0", "device:3", "device:0"};
    for (int i = 0; i < 3; i++) {
        struct process *process = add_process(&run, "rank");
        add_site(add_space(process, names[i]), "f", 100 << i, 100 << i);
        process->devices.items->uuid = intern(&run.strings, "GPU-1");
        process->ended = i < 2 ? ENDED_RUNNING : ENDED_EXIT;
    }
    SCOPED struct gpus gpus = run_gpus(&run, false);
    ck_assert_uint_eq(gpus.count, 1);
    ck_assert_int_eq(gpus.items->held_bytes, 100 + 200);
}
END_TEST

static int64_t share_of(const struct breakdown *breakdown, const char *owner)
{
    array_for_each (share, &breakdown->shares)
        if (strcmp(share->owner, owner) == 0)
            return share->bytes;
    return -1;
}

START_TEST(a_breakdown_splits_the_ledger_by_owner_and_adds_the_drivers_costs)
{
    RUN(run);
    struct process *process = add_process(&run, "python");
    struct space *device = add_space(process, "device:0");
    add_stack(device, library_stack(&run, "/lib/libc10_cuda.so"), 900, 900);
    add_stack(device, library_stack(&run, "/lib/libcublas.so.12"), 30, 30);
    add_stack(device, library_stack(&run, "/lib/libcublasLt.so.12"), 4, 4);
    add_site(add_space(process, "pool:torch"), "forward", 700, 700);
    place_on_device(&array_last(&process->spaces));
    array_push(&process->breakdowns, {.mark = BREAKDOWN_AT_END,
                                      .used_bytes = 1000,
                                      .held_bytes = 934,
                                      .context_bytes = 60,
                                      .unexplained_bytes = 6});
    SCOPED struct breakdown at_end = device_breakdown(process, 0, AT_END);
    ck_assert_int_eq(share_of(&at_end, "torch tensors"), 700);
    ck_assert_int_eq(share_of(&at_end, "torch cache, unused"), 900 - 700);
    ck_assert_int_eq(share_of(&at_end, "libcublas"), 30 + 4);
    int64_t sum = 0;
    array_for_each (share, &at_end.shares)
        sum += share->bytes;
    ck_assert_int_eq(sum, 1000);

    /* The driver's figures are of another level now, and would not add up. */
    add_site(device, "later", 0, 1);
    SCOPED struct breakdown stale = device_breakdown(process, 0, AT_END);
    ck_assert_int_eq(stale.used_bytes, UNKNOWN);
    SCOPED struct breakdown never =
        device_breakdown(process, 0, (struct moment){.kind = MOMENT_OOM});
    ck_assert_int_eq(never.held_bytes, UNKNOWN);
}
END_TEST

START_TEST(a_pattern_matches_a_directory_only_if_it_has_a_slash)
{
    static const struct {
        const char *pattern;
        bool matches;
    } cases[] = {{"load", true},      {"l*weights", true}, {"app.py:1", true},
                 {"app.py:2", false}, {"work", false},     {"work/", true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RUN(run);
        struct site *site =
            add_site(add_space(add_process(&run, "app"), "host"), "load_weights", 1, 1);
        const char *patterns[] = {"nothing", cases[i].pattern};
        ignore_sites(&run, &(struct filters){.ignored = {patterns, 2, 2}});
        ck_assert_msg(site->is_ignored == cases[i].matches, "%s", cases[i].pattern);
    }
}
END_TEST

RUN_TESTS(a_time_is_read_at_the_nearest_snapshot,
          a_gain_from_a_site_not_on_record_is_the_least_it_can_be,
          a_leak_grows_but_a_warm_up_and_a_sawtooth_do_not,
          a_shortened_timeline_keeps_each_stretchs_extremes,
          a_shared_gpus_peak_is_the_highest_sum_at_one_instant,
          a_gpu_is_known_by_its_uuid_and_holds_what_running_processes_do,
          a_breakdown_splits_the_ledger_by_owner_and_adds_the_drivers_costs,
          a_pattern_matches_a_directory_only_if_it_has_a_slash)
