/* What lies between the features: the invariants, and a session's view of the GPU. */
#include "tests/unit/collector/gpu_fixture.h"

#include <sys/wait.h>
#include <unistd.h>

static bool check_passes(void)
{
    pid_t child = fork();
    if (child == 0) {
        collector_check(&collector);
        _exit(0);
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

START_TEST(books_that_disagree_fail_the_check)
{
    start();
    allocate(ORIGIN_PLAIN, 0x1000, 100, 1);
    allocate(ORIGIN_PLAIN, 0x2000, 200, 2);
    struct space *space = collector.core.spaces.items[0];
    uint64_t *figures[] = {&space->ledger.sites.items[0].live.bytes,
                           &space->ledger.marks[MARK_PEAK].held.blocks, &space->level->bytes,
                           &blocks_live(&collector.gpu.blocks, BY_ADDRESS, 0x1000)->bytes};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        ck_assert(check_passes());
        ++*figures[i];
        ck_assert(!check_passes());
        --*figures[i];
    }
    finish();
}
END_TEST

static void start_session(uint64_t time_limit_ns)
{
    struct session_request request = {.id = 1,
                                      .options.time_limit_ns = time_limit_ns,
                                      .patterns = {{KIND_DEVICE, NO_DEVICE, NULL}},
                                      .pattern_count = 1};
    ck_assert(sessions_start(&collector.sessions, &request));
}

START_TEST(a_session_times_a_kernel_that_was_launched_untimed_before_it)
{
    enum { FUNCTION = 7, TIMER = 9, DURATION_NS = 1234 };
    start();
    SEND(&(struct gpu_launch){0}, GPU_LAUNCH, .address = FUNCTION, .bytes = STREAM_LEGACY);
    start_session(0);
    SEND(&(struct gpu_launch){0}, GPU_LAUNCH, .address = FUNCTION, .bytes = STREAM_LEGACY);
    SEND(NULL, GPU_TIMER, .address = TIMER, .bytes = FUNCTION);
    SEND(NULL, GPU_KERNEL_TIME, .address = TIMER, .bytes = DURATION_NS);
    struct session *session = sessions_stop(&collector.sessions, 1);
    ck_assert_uint_eq(session->tally.kernels.count, 1);
    ck_assert_int_eq(session->tally.kernels.items->launches, 1);
    ck_assert_int_eq(session->tally.kernels.items->total_ns, DURATION_NS);
    session_destroy(session);
    finish();
}
END_TEST

START_TEST(a_session_whose_time_is_up_has_the_handles_that_were_held_back)
{
    start();
    is_holding_back = true;
    start_session(1500);
    allocate(ORIGIN_HANDLE, 1, 100, 1);
    collector.core.time_ns += 2 * (uint64_t)HELD_EVENT_PATIENCE_NS;
    allocate(ORIGIN_HANDLE, 2, 100, 1);
    struct session *session = sessions_stop(&collector.sessions, 1);
    ck_assert_uint_eq(session->outcome.report.peak_bytes, 100);
    session_destroy(session);
    finish();
}
END_TEST

START_TEST(a_sessions_time_limit_does_not_split_a_request_made_in_pieces)
{
    start();
    is_holding_back = true;
    start_session(1500);
    allocate(ORIGIN_HANDLE, 1, 100, 1);
    allocate(ORIGIN_HANDLE, 2, 100, 1);
    SEND(&(struct gpu_failure){.origin = ORIGIN_HANDLE}, GPU_OUT_OF_MEMORY, .bytes = 100,
         .stack = 1);
    release(ORIGIN_HANDLE, 1, 2);
    release(ORIGIN_HANDLE, 2, 2);
    ck_assert_uint_eq(ledger_peak(device_ledger(0)), 0);
    ck_assert_int_eq(collector.gpu.ooms.list.items->record.requested_bytes, 300);
    finish();
}
END_TEST

START_TEST(a_free_from_before_a_session_that_fails_inside_it_is_not_counted)
{
    start();
    allocate(ORIGIN_PLAIN, 0x1000, 100, 1);
    begin_release(RELEASE_BLOCK, ORIGIN_PLAIN, 0x1000, 0, 2);
    start_session(0);
    SEND(NULL, GPU_RESTORE);
    struct session *session = sessions_stop(&collector.sessions, 1);
    ck_assert_uint_eq(session->outcome.report.frees, 0);
    ck_assert_uint_eq(session->outcome.report.allocations, 0);
    session_destroy(session);
    finish();
}
END_TEST

RUN_TESTS(books_that_disagree_fail_the_check,
          a_session_times_a_kernel_that_was_launched_untimed_before_it,
          a_session_whose_time_is_up_has_the_handles_that_were_held_back,
          a_sessions_time_limit_does_not_split_a_request_made_in_pieces,
          a_free_from_before_a_session_that_fails_inside_it_is_not_counted)
