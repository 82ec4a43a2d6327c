#include "preload/process/recorder.h"

#include "collector/capture/writer.h"
#include "preload/process/exit_report.h"
#include "preload/process/process.h"
#include "preload/process/service.h"
#include "preload/process/start.h"

static struct writer writer;
static char stem_storage[PATH_MAX];
static atomic_bool is_finished;
static bool has_warned, has_reported;

void recorder_init(const struct capture_process *process)
{
    struct text stem = text_in(stem_storage, sizeof stem_storage);
    run_capture_stem(&run, &stem);
    writer_init(&writer, process, stem.bytes);
    is_finished = has_warned = has_reported = false;
}

static void print(void *argument)
{
    const struct text *text = argument;
    system_write_all(service_stderr(), text->bytes, text->length);
}

static void warn(int error)
{
    static char storage[2 * PATH_MAX];
    struct text line = text_in(storage, sizeof storage);
    text_format(&line, "gpumemtrace: cannot keep the capture in %q up to date (%e)\n",
                run.directory, -error);
    print(&line);
}

/* False if the capture lacks something. */
static bool update(bool always)
{
    if (!run.directory[0])
        return false;
    int error = writer_update(&writer, always);
    if (error && !has_warned && process_is_root())
        warn(error);
    has_warned |= error != 0;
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

void recorder_tick(void)
{
    if (!is_finished)
        update(false);
}

static void flush(void *unused)
{
    (void)unused;
    if (!is_finished)
        update(true);
}

static void finish(void *end)
{
    if (atomic_exchange(&is_finished, true))
        return;
    writer.end = *(const struct capture_end *)end;
    bool is_saved = update(true);
    if (writer.end.ended != ENDED_EXEC && exit_report_is_wanted() && !has_reported) {
        has_reported = true;
        exit_report_print(is_saved);
    }
}

void recorder_finish(struct capture_end end)
{
    service_call(finish, &end);
}

static void resume(void *unused)
{
    (void)unused;
    /* Another thread's exit stands. */
    if (writer.end.ended == ENDED_EXIT)
        return;
    writer.end = (struct capture_end){ENDED_RUNNING, CAPTURE_UNKNOWN, CAPTURE_UNKNOWN, false};
    is_finished = false;
    update(true);
}

void recorder_resume(void)
{
    service_call(resume, NULL);
}

bool process_is_finished(void)
{
    return is_finished;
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
