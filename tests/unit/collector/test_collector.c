/* What lies between the features: the invariants, and a session's view of the GPU. */
#include "tests/unit/collector/gpu_fixture.h"

#include <stdio.h>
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

static bool has_note(const char *words)
{
    vector_for_each (note, &collector.core.notes)
        if (strstr(note->text, words))
            return true;
    return false;
}

START_TEST(notes_past_the_limit_still_mark_their_kinds)
{
    start();
    for (int i = 0; i < 10000; i++) {
        char text[32];
        snprintf(text, sizeof text, "note %d", i);
        core_note(&collector.core, i == 9000 ? 1 << KIND_POOL : 0, text);
    }
    uint32_t kinds = 0;
    vector_for_each (note, &collector.core.notes)
        kinds |= note->unmeasured_kinds;
    ck_assert(kinds == 1 << KIND_POOL && has_note("too many notes"));
    ck_assert_uint_lt(collector.core.notes.count, 300);
    finish();
}
END_TEST

START_TEST(errors_past_the_limit_are_counted_by_kind)
{
    start();
    for (uint32_t stack = 1; stack <= 3000; stack++)
        pool_send(POOL_FREE, "arena", 0x1000, 0, stack);
    ck_assert_uint_eq(collector.gpu.errors.list.count, 1001);
    struct capture_error others = collector.gpu.errors.list.items[1000].record;
    ck_assert(others.count == 2000 && !others.stack && has_note("1,000 sites"));
    finish();
}
END_TEST

START_TEST(kernels_and_streams_past_their_limits_are_still_counted)
{
    enum { KEPT = 65536, MORE = 100 };
    start();
    for (uint64_t i = 0; i < KEPT + MORE; i++) {
        char name[32];
        kernels_name(&collector.gpu.kernels, 7, name, snprintf(name, sizeof name, "k%d", (int)i));
        SEND(&(struct gpu_launch){0}, GPU_LAUNCH, .address = 7, .bytes = 0x5000);
        SEND(NULL, GPU_STREAM_DESTROY, .address = 0x5000);
    }
    ck_assert_uint_eq(collector.gpu.kernels.launched.count, KEPT + 1);
    ck_assert_uint_eq(collector.gpu.kernels.launched.items[KEPT]->launches, MORE);
    ck_assert_uint_eq(collector.gpu.kernels.total, KEPT + MORE);
    ck_assert_uint_eq(collector.gpu.streams.busy.count, KEPT);
    ck_assert(has_note("(other kernels)") && has_note("Too many streams"));
    finish();
}
END_TEST

START_TEST(scope_labels_past_the_limit_get_a_note)
{
    start();
    for (int i = 0; i < 26 * 26 * 26; i++) {
        ck_assert(has_note("(other scopes)") == (i >= MAX_PATHS));
        char label[] = {'a' + i % 26, 'a' + i / 26 % 26, 'a' + i / 26 / 26, 0};
        SEND(label, SCOPE_START, .address = 1);
        SEND(NULL, SCOPE_END, .address = 1);
    }
    finish();
}
END_TEST

RUN_TESTS(notes_past_the_limit_still_mark_their_kinds, errors_past_the_limit_are_counted_by_kind,
          kernels_and_streams_past_their_limits_are_still_counted,
          scope_labels_past_the_limit_get_a_note, books_that_disagree_fail_the_check,
          a_session_times_a_kernel_that_was_launched_untimed_before_it,
          a_session_whose_time_is_up_has_the_handles_that_were_held_back,
          a_sessions_time_limit_does_not_split_a_request_made_in_pieces,
          a_free_from_before_a_session_that_fails_inside_it_is_not_counted)
