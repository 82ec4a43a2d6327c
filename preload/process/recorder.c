#include "preload/process/recorder.h"

#include "collector/capture/writer.h"
#include "common/run_directory.h"
#include "preload/process/exit_report.h"
#include "preload/process/process.h"
#include "preload/process/service.h"
#include "preload/process/standard_error.h"
#include "preload/process/start.h"

#include <errno.h>

/* How long a process is given to end once it has said that it will. */
enum { ENDING_NS = 1000000000 };

static struct writer writer;
static char directory[PATH_MAX], stem_storage[PATH_MAX], line_storage[3 * PATH_MAX];
static struct {
    _Atomic(enum finish) finish; /* 0 while recording */
    uint64_t finish_ns;
    int ending_thread; /* the one whose finish was final */
    bool has_warned, has_moved, has_reported;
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
}

void recorder_init(const struct capture_process *process)
{
    set_directory(run.directory);
    writer_init(&writer, process, stem_storage);
    memset(&state, 0, sizeof state);
}

static void print(void *argument)
{
    const struct text *text = argument;
    system_write_all(standard_error(), text->bytes, text->length);
}

static void warn(int error)
{
    if (state.has_warned || !process_is_root())
        return;
    state.has_warned = true;
    struct text line = text_in(line_storage, sizeof line_storage);
    if (error == -ENOMEM)
        text_add(&line, "gpumemtrace: out of memory; the program runs on without the profiler\n");
    else
        text_format(&line, "gpumemtrace: cannot keep the capture in %q up to date (%e)\n",
                    directory, -error);
    print(&line);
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
    if (process_is_root())
        print(&line);
    set_directory(refuge.bytes);
    writer_start_again(&writer);
    return true;
}

/* False if the capture lacks something. */
static bool update(bool always)
{
    if (!directory[0])
        return false;
    int error = writer_update(&writer, always);
    if (is_out_of_reach(error) && !state.has_moved && move_to_refuge(error))
        error = writer_update(&writer, true);
    if (error)
        warn(error);
    return !error;
}

static void begin(void *messages)
{
    print(messages);
    update(true);
}

void recorder_begin(const struct text *messages)
{
    service_call(begin, (void *)messages);
}

static void resume(void *unused)
{
    (void)unused;
    if (!state.finish || state.finish == FINISH_FINAL)
        return;
    writer.end = (struct capture_end){ENDED_RUNNING, CAPTURE_UNKNOWN, CAPTURE_UNKNOWN, false};
    state.finish = 0;
    state.has_reported = false;
    update(true);
}

void recorder_resume(void)
{
    service_call(resume, NULL);
}

void recorder_tick(void)
{
    if (!state.finish)
        update(false);
    else if (state.finish == FINISH_EXPECTED && order_clock_ns() - state.finish_ns > ENDING_NS)
        resume(NULL);
}

static void hold_capture(void *unused)
{
    (void)unused;
    capture_file_hold(&writer.file);
}

void recorder_hold_capture(void)
{
    service_call_thread(hold_capture, NULL);
}

static void finish(void *argument)
{
    const struct ending *ending = argument;
    if (state.finish == FINISH_FINAL)
        return;
    state.finish = ending->kind;
    if (ending->kind == FINISH_FINAL)
        state.ending_thread = ending->thread;
    writer.end = ending->end;
    bool is_saved = update(true);
    if (writer.end.ended != ENDED_EXEC && exit_report_is_wanted() && !state.has_reported) {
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
    service_call(do_nothing, NULL);
    SYS(nanosleep, &(struct timespec){.tv_sec = ENDING_NS / 1000000000}, NULL);
}

void recorder_finish(struct capture_end end, enum finish kind)
{
    struct ending ending = {end, kind, (int)SYS(gettid)};
    service_call(finish, &ending);
    /* But for the time that we took, the other thread's exit would have come first. */
    if (state.ending_thread && state.ending_thread != ending.thread)
        recorder_wait_for_ending();
}

void recorder_finish_here(struct capture_end end)
{
    finish(&(struct ending){end, FINISH_FINAL, 0});
}

bool process_is_finished(void)
{
    return state.finish;
}

static void flush(void *unused)
{
    (void)unused;
    if (!state.finish)
        update(true);
}

void process_flush(void)
{
    if (process_is_ours())
        service_call(flush, NULL);
}

void process_print(const char *bytes, size_t length)
{
    struct text text = {.bytes = (char *)bytes, .length = length};
    if (process_is_root())
        service_call(print, &text);
    else
        service_call_here(print, &text);
}

const struct capture_process *recorder_process(void)
{
    return writer.process;
}
