/* The function of the C API that says what is active in this process. */
#include "preload/api/api.h"
#include "preload/cuda/nvml.h"
#include "preload/cuda/usage.h"
#include "preload/nvtx/nvtx.h"
#include "preload/runtime/life.h"
#include "preload/runtime/validation.h"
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

int gpumemtrace_integration_report(char *text, size_t capacity)
{
    if (!text || !capacity)
        return -EINVAL;
    struct text out = text_in(text, capacity);
    int error = API_ASK(query_sessions_expire());
    if (error)
        return error;
    add_facilities(&out);
    return API_ASK(query_activity(&out));
}
