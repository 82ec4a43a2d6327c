/* The scope functions of the C API. */
#include "collector/intervals/scopes.h"

#include "preload/api/api.h"
#include "preload/api/scope_events.h"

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

struct request {
    uint64_t id;
    void (*act)(struct collector *, struct open_scope *, void *);
    void *argument;
};

static int find_and_act(struct collector *collector, void *argument)
{
    const struct request *request = argument;
    struct open_scope *scope = scopes_find(collector, request->id);
    if (!scope)
        return -ENOENT;
    request->act(collector, scope, request->argument);
    return 0;
}

static int with_scope(uint64_t id, typeof(((struct request *)0)->act) act, void *argument)
{
    return api_ask(find_and_act, &(struct request){id, act, argument});
}

struct reading {
    struct space_pattern space;
    struct gpumemtrace_usage usage;
};

static void read_usage(struct collector *collector, struct open_scope *scope, void *argument)
{
    struct reading *reading = argument;
    const struct level_gauge *gauge = gauges_find(scopes_gauges(collector), &reading->space);
    if (!gauge)
        return;
    struct scope_usage usage = scope_read(collector, scope, gauge);
    reading->usage = (struct gpumemtrace_usage){.peak_bytes = usage.peak_bytes,
                                                .peak_increase_bytes = usage.peak_increase_bytes,
                                                .delta_bytes = usage.delta_bytes,
                                                .live_bytes = gauge_level(*gauge)};
}

int gpumemtrace_scope_read(uint64_t scope, const char *space, struct gpumemtrace_usage *usage)
{
    struct reading reading = {0};
    int error = api_is_sized(usage) ? api_parse_space(space, &reading.space) : -EINVAL;
    if (!error)
        error = with_scope(scope, read_usage, &reading);
    if (!error)
        api_copy_out(usage, &reading.usage, sizeof reading.usage);
    return error;
}

struct info {
    const char *message;
    struct text line;
};

/* The devices are given as their sum. */
static void describe(struct collector *collector, struct open_scope *scope, void *argument)
{
    struct info *info = argument;
    text_format(&info->line, "gpumemtrace: [%q] %q%s", scope_label(collector, scope), info->message,
                *info->message ? ": " : "");
    uint64_t pooled_bytes = 0;
    vector_for_each (gauge, &scopes_gauges(collector)->list) {
        if (gauge->space->kind == KIND_DEVICE && !gauge->is_sum)
            continue;
        if (gauge->space->kind == KIND_POOL)
            pooled_bytes += gauge_level(*gauge);
        struct scope_usage usage = scope_read(collector, scope, gauge);
        TEXT_BUFFER(name, SPACE_NAME_BYTES);
        gauge_name(*gauge, &name);
        text_format(&info->line, "%q%s %s%b, now %b, peak %b; ", name.bytes,
                    gauge->space->is_sampled ? " (sampled)" : "", usage.delta_bytes < 0 ? "" : "+",
                    usage.delta_bytes, gauge_level(*gauge), usage.peak_bytes);
    }
    text_format(&info->line, "pools hold %b", pooled_bytes);
}

int gpumemtrace_scope_info(uint64_t scope, const char *message)
{
    char storage[INFO_LINE_BYTES];
    /* Leaves room for the figures, whatever the message's length. */
    TEXT_BUFFER(short_message, 512);
    text_add(&short_message, message ? message : "");
    struct info info = {short_message.bytes, text_in(storage, sizeof storage)};
    int error = with_scope(scope, describe, &info);
    if (!error) {
        storage[info.line.length] = '\n';
        process_print(storage, info.line.length + 1);
    }
    return error;
}

static void reset_peak(struct collector *collector, struct open_scope *scope, void *unused)
{
    (void)unused;
    scope_reset_peak(collector, scope);
}

int gpumemtrace_scope_reset_peak(uint64_t scope)
{
    return with_scope(scope, reset_peak, NULL);
}

static void end(struct collector *collector, struct open_scope *scope, void *unused)
{
    (void)unused;
    scope_end(collector, scope);
}

int gpumemtrace_scope_end(uint64_t scope)
{
    return with_scope(scope, end, NULL);
}
