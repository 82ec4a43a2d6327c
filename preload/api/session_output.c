#include "preload/api/session_output.h"

#include "collector/base/lock.h"
#include "collector/frames/frames.h"
#include "common/run_directory.h"
#include "common/system.h"
#include "preload/runtime/life.h"
#include "preload/runtime/recorder.h"
#include "preload/runtime/service.h"

#include <errno.h>
#include <fcntl.h>

enum { STACK_TEXT_BYTES = 64 << 10 };

static int open_file(struct session_outcome *session)
{
    const struct session_request *request = &session->request;
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, descriptor = -EEXIST;
    if (!request->options.path && !run.directory[0])
        return -ENOTDIR;
    /* An earlier run in this directory may have had the same pid. */
    for (uint64_t number = request->id; descriptor == -EEXIST; number++) {
        struct text path = text_in(session->report.path, sizeof session->report.path);
        if (request->options.path) {
            text_add(&path, request->options.path);
        } else {
            text_format(&path, "%s/session.", run.directory);
            add_file_name(&path, request->name);
            text_format(&path, ".%u.%u" SESSION_SUFFIX, request->process->pid, number);
        }
        if (path.is_cut)
            return -ENAMETOOLONG;
        descriptor = SYS(openat, AT_FDCWD, path.bytes,
                         flags | (request->options.path ? O_TRUNC : O_EXCL), 0600);
    }
    return descriptor;
}

struct writing {
    struct session_outcome *session;
    int error;
};

static void write_file(void *argument)
{
    struct writing *writing = argument;
    const struct session_outcome *session = writing->session;
    int descriptor = open_file(writing->session);
    if (descriptor < 0) {
        writing->error = descriptor;
        return;
    }
    struct capture_header header = {.version = CAPTURE_VERSION};
    memcpy(header.magic, CAPTURE_MAGIC, sizeof header.magic);
    int error = system_write_all(descriptor, &header, sizeof header)
                    ?: system_write_all(descriptor, session->chunks.items, session->chunks.count);
    int closed = SYS(close, descriptor);
    writing->error = error ?: closed == -EINTR ? 0 : closed;
}

int session_write(struct session_outcome *session)
{
    struct writing writing = {session, 0};
    if (!service_call(write_file, &writing, sizeof writing))
        return -ETIMEDOUT;
    if (writing.error)
        session->report.path[0] = 0;
    /* -ENOENT and -EINVAL would read as a bad id or argument. */
    return writing.error == -ENOENT ? -ENOTDIR : writing.error == -EINVAL ? -EIO : writing.error;
}

static void add_text(struct text *text, struct capture_text part)
{
    if (part.length)
        text_add_bytes(text, part.bytes, part.length);
}

static void add_location(struct text *text, const struct capture_location *location)
{
    if (location->kind == LOCATION_PYTHON) {
        add_text(text, location->function);
        text_add(text, " (");
        add_text(text, location->file);
        text_format(text, ":%d)\n", (int)location->line);
    } else if (location->kind == LOCATION_NATIVE) {
        if (location->module)
            add_text(text, frames_module(location->module).path);
        text_format(text, "+0x%x\n", location->address);
    } else {
        text_add(text, "...\n");
    }
}

static void visit_one(const struct gpumemtrace_session_options *options,
                      const struct session_finding *finding, struct text stack)
{
    for (uint32_t frame = finding->stack; frame; frame = frames_get(frame).caller) {
        struct capture_location location = frames_location(frames_get(frame).location);
        add_location(&stack, &location);
    }
    struct gpumemtrace_finding shown = {
        .size = sizeof shown,
        .type = finding->type,
        .name = finding->name,
        .address = finding->address,
        .bytes = finding->bytes,
        .count = finding->count,
        .stack = stack.bytes,
    };
    options->visit(&shown, options->context);
}

bool session_visit(const struct session_outcome *session)
{
    uint32_t generation = fork_generation;
    char spare[256], *storage = session->findings.count ? heap_alloc(STACK_TEXT_BYTES) : NULL;
    vector_for_each (finding, &session->findings) {
        visit_one(&session->request.options, finding,
                  storage ? text_in(storage, STACK_TEXT_BYTES) : text_in(spare, sizeof spare));
        if (fork_generation != generation)
            return false;
    }
    heap_free(storage, STACK_TEXT_BYTES);
    return true;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

void session_log(const struct session_outcome *session, int error)
{
    const struct gpumemtrace_session_report *report = &session->report;
    char storage[2048];
    struct text line = text_in(storage, sizeof storage);
    text_format(&line, "gpumemtrace: [%q] took %u.%u ms: peak %b (+%b), %u allocation%s",
                session->request.name, report->duration_ns / 1000000,
                report->duration_ns / 100000 % 10, report->peak_bytes, report->peak_increase_bytes,
                report->allocations, plural(report->allocations));
    if (session->request.is_debugging)
        text_format(&line, ", %u still live, %u error%s", report->still_live_blocks, report->errors,
                    plural(report->errors));
    if (error)
        text_format(&line, "; cannot write its file (%e)", -error);
    else
        text_format(&line, "; more: gpumemtrace report %q", report->path);
    storage[line.length] = '\n';
    recorder_print(storage, line.length + 1);
}
