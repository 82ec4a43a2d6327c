/* The session functions of the C API. */
#include "common/run_directory.h"
#include "preload/api/api.h"
#include "preload/api/session_output.h"
#include "preload/runtime/give_back.h"
#include "preload/runtime/recorder.h"
#include "preload/runtime/scope_events.h"

enum { SPACES_TEXT_BYTES = 1024, DEFAULT_SHORT_LIVED_NS = 1000000 };

/* The patterns point into `text`, whose commas become ends of strings. */
static int parse_spaces(char *text, struct session_request *request)
{
    for (char *next = text; next;) {
        char *name = next;
        if ((next = strchr(name, ',')))
            *next++ = 0;
        if (request->pattern_count == MAX_SESSION_SPACES)
            return -EINVAL;
        struct space_pattern *pattern = &request->patterns[request->pattern_count++];
        int error = space_pattern_parse(name, pattern) ? api_check_kind(pattern->kind) : -EINVAL;
        if (error)
            return error;
    }
    return 0;
}

static int start(const char *name, const struct gpumemtrace_session_options *options,
                 bool is_debugging, uint64_t *session)
{
    if (!name || !session)
        return -EINVAL;
    TEXT_BUFFER(short_name, MAX_LABEL_BYTES + 1);
    text_add(&short_name, name);
    struct session_request request = {
        .id = scope_new_id(), .name = short_name.bytes, .is_debugging = is_debugging};
    int error = options ? api_copy_in(&request.options, sizeof request.options, options) : 0;
    if (error)
        return error;
    if (!request.options.short_lived_ns)
        request.options.short_lived_ns = DEFAULT_SHORT_LIVED_NS;

    /* The thread that writes the file has no working directory of the program's. */
    TEXT_BUFFER(path, sizeof((struct gpumemtrace_session_report){0}.path));
    if (request.options.path) {
        add_absolute_path(&path, request.options.path);
        if (path.is_cut)
            return -ENAMETOOLONG;
        request.options.path = path.bytes;
    }

    const char *usual = is_debugging ? "device,managed,pinned,pool" : "device,managed,pool";
    TEXT_BUFFER(spaces, SPACES_TEXT_BYTES);
    text_add(&spaces, request.options.spaces ?: usual);
    request.options.spaces = NULL;
    error = spaces.is_cut ? -EINVAL : parse_spaces(spaces.bytes, &request);
    if (!error)
        error = API_ASK((request.process = recorder_process(), query_session_start(&request)));
    if (!error)
        *session = request.id;
    return error;
}

int gpumemtrace_profile_start(const char *name, const struct gpumemtrace_session_options *options,
                              uint64_t *session)
{
    return start(name, options, false, session);
}

int gpumemtrace_debug_start(const char *name, const struct gpumemtrace_session_options *options,
                            uint64_t *session)
{
    return start(name, options, true, session);
}

static int stop(uint64_t id, struct session_outcome **session)
{
    give_back_postpone();
    int error = query_session_stop(id, session);
    if (error)
        give_back_allow();
    return error;
}

int gpumemtrace_session_stop(uint64_t id, struct gpumemtrace_session_report *report)
{
    if (report && !api_is_sized(report))
        return -EINVAL;
    struct session_outcome *session = NULL;
    int error = API_ASK(stop(id, &session));
    if (error || !session)
        return error;
    if (session->report.is_reported)
        error = session_write(session);
    if (report)
        api_copy_out(report, &session->report, sizeof session->report);
    else if (session->report.is_reported)
        session_log(session, error);
    if (session_visit(session) && error != -ETIMEDOUT) {
        session_outcome_destroy(session);
        give_back_allow();
    }
    return error;
}
