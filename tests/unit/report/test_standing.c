/* Which process and which space a report leads with. */
#include "report/view/spaces.h"
#include "report/view/standing.h"
#include "tests/unit/report/fixture.h"

static struct process *add_user(struct run *run, const char *program, const char *space,
                                int64_t peak_bytes)
{
    struct process *process = add_process(run, program);
    add_site(add_space(process, space), "f", peak_bytes, 0);
    return process;
}

static const struct process *leader_of(const struct run *run)
{
    SCOPED struct standing standing = run_standing(run);
    return standing.major.items[0];
}

START_TEST(the_first_to_fail_leads_and_else_the_largest)
{
    RUN(run);
    struct process *survivor = add_user(&run, "a", "device:0", 10),
                   *largest = add_user(&run, "b", "device:0", 40);
    struct process *killed = add_user(&run, "c", "device:0", 20),
                   *starved = add_user(&run, "d", "device:0", 30);
    ck_assert_ptr_eq(leader_of(&run), largest);
    add_oom(survivor, SECOND, NULL);
    ck_assert_ptr_eq(leader_of(&run), survivor);
    /* One that died comes before one that survived, however late. */
    killed->ended = ENDED_KILLED;
    killed->last_ns = 50 * SECOND;
    ck_assert_ptr_eq(leader_of(&run), killed);
    /* And one that died of an out-of-memory before both. */
    add_oom(starved, 60 * SECOND, NULL);
    starved->exit_status = 1;
    ck_assert_ptr_eq(leader_of(&run), starved);
    struct phrase outcome = process_outcome(starved);
    ck_assert_str_eq(outcome.text, "exit 1, out of memory");
}
END_TEST

START_TEST(a_helper_is_below_a_tenth_of_the_largest_and_has_no_gpu)
{
    RUN(run);
    struct process *shell = add_user(&run, "/bin/sh", "host", 99);
    shell->is_root = true;
    add_user(&run, "sh", "host", 5);
    add_user(&run, "cat", "host", 7);
    add_user(&run, "worker", "host", 100);
    add_user(&run, "main", "host", 1000);
    struct process *on_gpu = add_user(&run, "kernel", "device:0", 1);
    SCOPED struct standing standing = run_standing(&run);
    ck_assert_uint_eq(standing.major.count, 3);
    ck_assert_ptr_eq(standing.major.items[0], on_gpu);
    ck_assert_ptr_eq(standing.head, shell);
    struct helpers helpers = run_helpers(&run, &standing);
    ck_assert_int_eq(helpers.count, 3);
    ck_assert_int_eq(helpers.host_peak_bytes, 99);
    ck_assert_str_eq(helpers.names.text, "sh, cat");
}
END_TEST

START_TEST(a_rank_counts_by_its_largest_process)
{
    RUN(run);
    static const int64_t peaks[][2] = {{0, 40}, {1, 5}, {1, 90}, {2, 10}, {3, 20}, {UNKNOWN, 999}};
    for (size_t i = 0; i < COUNT_OF(peaks); i++)
        add_user(&run, "rank", "device:0", peaks[i][1])->rank = peaks[i][0];
    struct rank_spread spread = run_rank_spread(&run);
    ck_assert_int_eq(spread.ranks, 4);
    ck_assert_int_eq(spread.minimum_bytes, 10);
    ck_assert_int_eq(spread.median_bytes, (20 + 40) / 2);
    ck_assert_int_eq(spread.maximum_bytes, 90);
    ck_assert_int_eq(spread.largest_rank, 1);
}
END_TEST

static const char *leading_name(const struct process *process)
{
    SCOPED struct space_menu menu = process_space_menu(process, true);
    return menu_leading_space(&menu, true)->name;
}

START_TEST(a_menu_opens_on_the_fullest_device_or_its_tensors)
{
    RUN(run);
    struct process *process = add_user(&run, "app", "host", 1000);
    struct space *first = add_space(process, "device:0");
    ck_assert_str_eq(leading_name(process), "host");
    add_site(first, "f", 10, 0);
    ck_assert_str_eq(leading_name(process), "device:0");
    add_site(add_space(process, "pool:torch"), "f", 8, 0);
    struct space *second = add_space(process, "device:1");
    place_on_device(second - 1);
    ck_assert_str_eq(leading_name(process), "pool:torch");
    add_site(second, "f", 11, 0);
    ck_assert_str_eq(leading_name(process), "device:1");
}
END_TEST

START_TEST(segments_are_not_counted_beside_their_tensors)
{
    RUN(run);
    struct process *process = add_process(&run, "python");
    struct space *device = add_space(process, "device:0"), *pool = add_space(process, "pool:torch");
    add_stack(device, library_stack(&run, "/lib/libc10_cuda.so"), 900, 900);
    add_stack(device, library_stack(&run, "/lib/libnccl.so.2"), 50, 50);
    SCOPED struct reading reading = space_read(device, AT_END);
    place_on_device(pool);
    pool->is_selected = false;
    ck_assert(!reading_drop_segments(device, &reading));
    ck_assert_int_eq(space_leftover(device), LEFT_THE_PEAK);
    pool->is_selected = true;
    ck_assert(reading_drop_segments(device, &reading));
    ck_assert_int_eq(reading.bytes, 50);
    ck_assert_int_eq(space_leftover(device), LEFT_OTHER_SITES);
    ck_assert_int_eq(space_leftover(pool), LEFT_NOTHING);
}
END_TEST

RUN_TESTS(the_first_to_fail_leads_and_else_the_largest,
          a_helper_is_below_a_tenth_of_the_largest_and_has_no_gpu,
          a_rank_counts_by_its_largest_process, a_menu_opens_on_the_fullest_device_or_its_tensors,
          segments_are_not_counted_beside_their_tensors)
