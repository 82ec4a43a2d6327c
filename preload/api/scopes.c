/* The scope functions of the C API. */
#include "preload/api/api.h"
#include "preload/runtime/recorder.h"
#include "preload/runtime/scope_events.h"

enum { INFO_LINE_BYTES = 2048 };

int gpumemtrace_scope_start(const char *label, uint64_t *scope)
{
    if (!label || !scope)
        return -EINVAL;
    uint64_t id = scope_new_id();
    if (!scope_send(SCOPE_START, id, 0, label))
        return api_refusal();
    *scope = id;
    return 0;
}

int gpumemtrace_scope_read(uint64_t scope, const char *space, struct gpumemtrace_usage *usage)
{
    struct space_pattern pattern;
    struct gpumemtrace_usage own;
    int error = api_is_sized(usage) ? api_parse_space(space, &pattern) : -EINVAL;
    if (!error)
        error = API_ASK(query_scope_usage(scope, &pattern, &own));
    if (!error)
        api_copy_out(usage, &own, sizeof own);
    return error;
}

int gpumemtrace_scope_info(uint64_t scope, const char *message)
{
    TEXT_BUFFER(line, INFO_LINE_BYTES);
    /* Leaves room for the figures, whatever the message's length. */
    TEXT_BUFFER(short_message, 512);
    text_add(&short_message, message ? message : "");
    int error = API_ASK(query_scope_line(scope, short_message.bytes, &line));
    if (!error) {
        line.bytes[line.length] = '\n';
        recorder_print(line.bytes, line.length + 1);
    }
    return error;
}

int gpumemtrace_scope_reset_peak(uint64_t scope)
{
    return API_ASK(query_scope_reset_peak(scope));
}

int gpumemtrace_scope_end(uint64_t scope)
{
    return API_ASK(query_scope_end(scope));
}
