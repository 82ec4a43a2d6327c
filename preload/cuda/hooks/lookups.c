/* Hooks for both forms of cuGetProcAddress. They act even beneath another hook, and before the
 * driver is initialised, so they have bodies of their own. */
#include "preload/cuda/hook.h"

static int substitute(int result, const char *name, void **out, int version)
{
    if (result == CUDA_SUCCESS && name && out && *out)
        *out = route_proc_address(name, version, *out);
    return result;
}

static int look_up(struct call *call, const char *name, void **out, int version, cuuint64_t flags)
{
    driver_cuGetProcAddress *real = call->real;
    return real ? substitute(real(name, out, version, flags), name, out, version)
                : call_missing(call);
}

static int look_up_with_status(struct call *call, const char *name, void **out, int version,
                               cuuint64_t flags, void *status)
{
    driver_cuGetProcAddress_v2 *real = call->real;
    return real ? substitute(real(name, out, version, flags, status), name, out, version)
                : call_missing(call);
}

// clang-format off
HOOK_ENTRIES(first_form, "cuGetProcAddress", "cuGetProcAddress", 11030, false, look_up,
    (const char *name, void **out, int version, cuuint64_t flags), (name, out, version, flags))
HOOK_ENTRIES(second_form, "cuGetProcAddress", "cuGetProcAddress_v2", 12000, false,
    look_up_with_status,
    (const char *name, void **out, int version, cuuint64_t flags, void *status),
    (name, out, version, flags, status))
// clang-format on
