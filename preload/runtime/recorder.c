#include "preload/runtime/recorder.h"

#include "collector/inlet/control.h"
#include "common/run_directory.h"
#include "preload/runtime/ancestors.h"
#include "preload/runtime/exit_report.h"
#include "preload/runtime/give_back.h"
#include "preload/runtime/life.h"
#include "preload/runtime/service.h"
#include "preload/runtime/standard_error.h"
#include "preload/runtime/thread.h"

#include <errno.h>
#include <signal.h>

/* How long a process is given to end once it has said that it will. */
enum { ENDING_NS = 1000000000 };

static const struct capture_end RUNNING = {ENDED_RUNNING, CAPTURE_UNKNOWN, CAPTURE_UNKNOWN,
                                           .is_complete = false};

static char directory[PATH_MAX], stem_storage[PATH_MAX], line_storage[3 * PATH_MAX];
static struct {
    const struct capture_process *process;
    struct capture_end end;      /* what the next update says */
    _Atomic(enum finish) finish; /* 0 while recording */
    uint64_t finish_ns;
    atomic_bool should_resume; /* kept here, in case the call that says so is given up on */
    int ending_thread;         /* the one whose finish was final */
    int terminator;            /* the ancestor that sent SIGTERM, or 0 */
    bool expects_sigterm;      /* the finish is for that */
    bool has_saved, has_warned, has_moved, has_reported;
} state;

struct ending {
    struct capture_end end;
    enum finish kind;
    int thread;
};

static void set_directory(const char *path)
{
    memcpy(directory, path, strlen(path) + 1);
    struct text stem = text_in(stem_storage, sizeof stem_storage);
    run_capture_stem(directory, &stem);
    collector_begin_capture(state.process, stem_storage);
}

void recorder_init(const struct capture_process *process)
{
    state = (typeof(state)){.process = process, .end = RUNNING};
    set_directory(run.directory);
}

static void print(void *string)
{
    system_print(standard_error(), string, strlen(string));
}

static void warn(int error)
{
    if (state.has_warned || !state.process->is_root)
        return;
    state.has_warned = true;
    struct text line = text_in(line_storage, sizeof line_storage);
    if (inlet_flags.failure)
        text_format(&line, "gpumemtrace: %s; the program runs on without the profiler\n",
                    inlet_flags.failure == ENOMEM ? "out of memory" : "a thread is stuck");
    else
        text_format(&line, "gpumemtrace: cannot keep the capture in %q up to date (%e)\n",
                    directory, -error);
    print(line.bytes);
}

/* The directory was removed, is another user's, or is on another host. */
static bool is_out_of_reach(int error)
{
    return error == -ENOENT || error == -ENOTDIR || error == -ESTALE || error == -EACCES ||
           error == -EPERM || error == -EROFS;
}

static bool move_to_refuge(int error)
{
    static char storage[PATH_MAX];
    struct text refuge = text_in(storage, sizeof storage);
    state.has_moved = true;
    if (!run_refuge_make(process_first_environment(), run.id, &refuge))
        return false;
    struct text line = text_in(line_storage, sizeof line_storage);
    text_format(&line, "gpumemtrace: cannot write to %q (%e); using %q\n", directory, -error,
                refuge.bytes);
    if (state.process->is_root)
        print(line.bytes);
    set_directory(refuge.bytes);
    return true;
}

/* False if the capture lacks something. */
static bool update(bool always)
{
    if (!directory[0])
        return false;
    int error = collector_update_capture(state.end, always);
    if (is_out_of_reach(error) && !state.has_moved && move_to_refuge(error))
        error = collector_update_capture(state.end, true);
    if (error)
        warn(error);
    state.has_saved |= !error;
    return !error;
}

static void begin(void *messages)
{
    print(((struct text *)messages)->bytes);
    if (!state.process->is_root && directory[0] &&
        ancestor_is_stuck((int)state.process->parent_pid, (int)run.root.pid) &&
        !move_to_refuge(-ETIMEDOUT))
        directory[0] = 0;
    update(true);
}

void recorder_begin(struct text messages)
{
    messages.bytes[messages.length] = 0;
    service_call(begin, &messages, sizeof messages);
}

static void resume(void *unused)
{
    (void)unused;
    state.should_resume = false;
    if (!state.finish || state.finish == FINISH_FINAL)
        return;
    state.end = RUNNING;
    state.finish = 0;
    state.has_reported = false;
    update(true);
}

void recorder_resume(void)
{
    state.should_resume = true;
    service_call(resume, NULL, 0);
}

static void give_up(void *reason)
{
    if (!inlet_flags.failure && !state.finish)
        update(false);
    inlet_fail(*(int *)reason);
    give_back_now();
    if (!state.finish)
        update(false);
}

void recorder_give_up(int reason)
{
    if (!service_call(give_up, &reason, sizeof reason))
        inlet_fail(reason);
}

bool recorder_make_room(size_t bytes)
{
    if (!bytes || this_thread->state == THREAD_INSIDE || !process_is_ours() ||
        !(inlet_flags.failure || give_back_would_help(bytes)))
        return false;
    recorder_give_up(ENOMEM);
    return true;
}

void recorder_tick(void)
{
    if (inlet_flags.failure)
        give_back_now();
    if (!state.finish)
        update(false);
    else if (state.should_resume ||
             (state.finish == FINISH_EXPECTED && order_clock_ns() - state.finish_ns > ENDING_NS))
        resume(NULL);
}

static void hold_capture(void *unused)
{
    (void)unused;
    collector_hold_capture();
}

void recorder_hold_capture(void)
{
    service_call_thread(hold_capture, NULL, 0);
}

static void finish(void *argument)
{
    const struct ending *ending = argument;
    if (state.finish == FINISH_FINAL)
        return;
    state.finish = ending->kind;
    if (ending->kind == FINISH_FINAL)
        state.ending_thread = ending->thread;
    state.end = ending->end;
    state.end.sender_pid = state.end.signal == SIGTERM ? state.terminator : 0;
    state.expects_sigterm = false;
    /* After a failure, the capture still has the run until then. */
    bool is_saved = update(true) || (inlet_flags.failure && state.has_saved);
    if (inlet_flags.failure)
        give_back_now();
    if (state.end.ended != ENDED_EXEC && exit_report_is_wanted() && !state.has_reported) {
        state.has_reported = true;
        exit_report_print(directory, is_saved);
    }
    state.finish_ns = order_clock_ns();
}

static void do_nothing(void *unused)
{
    (void)unused;
}

void recorder_wait_for_ending(void)
{
    /* The first sleep lets the finish begin, the call queues behind it, and the second is for the
     * process to end in. */
    SYS(nanosleep, &(struct timespec){.tv_sec = ENDING_NS / 1000000000}, NULL);
    service_call(do_nothing, NULL, 0);
    SYS(nanosleep, &(struct timespec){.tv_sec = ENDING_NS / 1000000000}, NULL);
}

/* On a program's thread, in place of a finish that is stuck. */
static void finish_unsaved(void *unused)
{
    (void)unused;
    warn(-ETIMEDOUT);
    if (exit_report_is_wanted() && !state.has_reported)
        exit_report_print(directory, false);
}

void recorder_finish(struct capture_end end, enum finish kind)
{
    struct ending ending = {end, kind, (int)SYS(gettid)};
    state.should_resume = false;
    if (!service_call(finish, &ending, sizeof ending) && end.ended != ENDED_EXEC)
        service_call_here(finish_unsaved, NULL);
    /* But for the time that we took, the other thread's exit would have come first. */
    if (state.ending_thread && state.ending_thread != ending.thread)
        recorder_wait_for_ending();
}

void recorder_finish_here(struct capture_end end)
{
    finish(&(struct ending){end, FINISH_FINAL, 0});
}

void recorder_expect_sigterm(int sender, bool is_fatal)
{
    state.terminator = sender;
    if (!is_fatal || state.finish)
        return;
    finish(&(struct ending){killed_by(SIGTERM), FINISH_EXPECTED, 0});
    state.expects_sigterm = true;
}

void recorder_outlive_sigterm(void)
{
    if (state.expects_sigterm)
        resume(NULL);
}

bool recorder_is_finished(void)
{
    return state.finish;
}

static void flush(void *unused)
{
    (void)unused;
    if (!state.finish)
        update(true);
}

void recorder_flush(void)
{
    if (process_is_ours())
        service_call(flush, NULL, 0);
}

void recorder_print(const char *bytes, size_t length)
{
    TEXT_BUFFER(copy, SERVICE_ARGUMENT_BYTES);
    text_add_bytes(&copy, bytes, length);
    if (state.process->is_root)
        service_call(print, copy.bytes, copy.length + 1);
    else
        service_call_here(print, copy.bytes);
}

const struct capture_process *recorder_process(void)
{
    return state.process;
}
