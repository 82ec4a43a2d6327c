/* The function of the C API that says what is active in this process. */
#include "collector/intervals/scopes.h"
#include "collector/intervals/sessions.h"
#include "preload/api/api.h"
#include "preload/api/validation.h"
#include "preload/cuda/nvml.h"
#include "preload/cuda/usage.h"
#include "preload/nvtx/nvtx.h"
#include "preload/process/start.h"
#include "preload/stack/python/interpreter.h"

static const char *host_state(enum space_kind kind)
{
    if (settings.host == HOST_OFF)
        return "off";
    if (api_check_kind(kind))
        return "displaced";
    return kind == KIND_HOST && settings.host == HOST_SAMPLED ? "sampled" : "active";
}

static const char *active_if(bool is_active)
{
    return is_active ? "active" : "unused";
}

static void add_facilities(struct text *text)
{
    static const char *const nvtx_states[] = {
        [NVTX_FOREIGN] = "displaced", [NVTX_READY] = "unused", [NVTX_ATTACHED] = "active"};
    text_format(text, "version: %s\nrun directory: %q\n", GPUMEMTRACE_VERSION, run.directory);
    text_format(text, "malloc hooks: %s\nmmap hooks: %s\n", host_state(KIND_HOST),
                host_state(KIND_MMAP));
    text_format(text, "cuda hooks: %s\nnvml: %s\nnvtx: %s\n", active_if(usage_is_open()),
                active_if(nvml_is_loaded()), nvtx_states[nvtx_state]);
    text_format(text, "python stacks: %s\nvalidation: %s\n", active_if(interpreter_is_loaded()),
                validation_is_on() ? "active" : "off");
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        if (setting->type == SETTING_TEXT)
            continue;
        text_format(text, SETTING_PREFIX "%s: ", setting->name);
        setting_format(setting, &settings, text);
        text_add(text, "\n");
    }
}

static int describe(struct collector *collector, void *argument)
{
    struct text *text = argument;
    sessions_catch_up(collector);
    validation_review(collector);
    add_facilities(text);
    vector_for_each (gauge, &scopes_gauges(collector)->list)
        if (gauge->space->kind == KIND_POOL)
            text_format(text, "pool: %q\n", gauge->space->pool);
    text_format(text, "open scopes: %u\n", (uint64_t)scopes_open_count(collector));
    sessions_for_each (session, collector) {
        const struct session_request *request = &(*session)->request;
        text_format(text, "session: %u %s %s %q\n", request->id,
                    request->is_debugging ? "debugging" : "profiling",
                    (*session)->is_closed ? "expired" : "open", request->name);
    }
    vector_for_each (note, &collector->notes)
        text_format(text, "note: %q\n", note->text);
    return text->is_cut ? -ERANGE : 0;
}

int gpumemtrace_integration_report(char *text, size_t capacity)
{
    if (!text || !capacity)
        return -EINVAL;
    struct text out = text_in(text, capacity);
    return api_ask(describe, &out);
}
