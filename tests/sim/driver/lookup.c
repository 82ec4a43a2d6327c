/* cuGetProcAddress in both forms, and the names of errors. */
#include <string.h>

#include "tests/sim/driver/call.h"
#include "tests/sim/driver/entries.h"

int answer_unsupported(const char *name, void **counter)
{
    driver_lock();
    if (!*counter) {
        struct call_count *entry = *counter = must_allocate(sizeof *entry);
        *entry = (struct call_count){.name = name, .unsupported = true};
    }
    driver_unlock();
    CUresult entered = call_enter(*counter, false);
    call_leave(&entered);
    return entered == CUDA_SUCCESS ? CUDA_ERROR_NOT_SUPPORTED : entered;
}

static bool is_missing(const char *name)
{
    size_t length = strlen(name);
    for (const char *item = settings()->missing; item; item = strchr(item, ',')) {
        item += *item == ',';
        if (strncmp(item, name, length) == 0 && (item[length] == ',' || !item[length]))
            return true;
    }
    return false;
}

/* Of two exports that came in the same version, the per-thread twin ranks higher. */
static int rank(const struct driver_export *export)
{
    return export ? export->first_version * 2 + export->per_thread : 0;
}

static CUresult look_up(const char *name, void **function, int version, cuuint64_t flags,
                        CUdriverProcAddressQueryResult *status)
{
    REQUIRE(name && function, INVALID_VALUE);
    REQUIRE(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, INVALID_VALUE);
    REQUIRE(version <= (int)settings()->driver_version, INVALID_VALUE);
    bool twins = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    const struct driver_export *best = NULL;
    bool known = false;
    for (const struct driver_export *export = exports; export < exports + export_count; export ++) {
        if (strcmp(export->base_name, name) != 0 || is_missing(name))
            continue;
        known = true;
        if (export->first_version <= version && (twins || !export->per_thread) &&
            rank(export) > rank(best))
            best = export;
    }
    *function = best ? best->function : NULL;
    if (status)
        *status = best    ? CU_GET_PROC_ADDRESS_SUCCESS
                  : known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                          : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    ENTER_BEFORE_INIT();
    return look_up(name, function, version, flags, status);
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    ENTER_BEFORE_INIT();
    TRY(look_up(name, function, version, flags, NULL));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

static CUresult describe(CUresult error, const char **text)
{
    REQUIRE(text, INVALID_VALUE);
#define NAME(code)     \
    case code:         \
        *text = #code; \
        return CUDA_SUCCESS
    switch (error) {
        NAME(CUDA_SUCCESS);
        NAME(CUDA_ERROR_INVALID_VALUE);
        NAME(CUDA_ERROR_OUT_OF_MEMORY);
        NAME(CUDA_ERROR_NOT_INITIALIZED);
        NAME(CUDA_ERROR_DEINITIALIZED);
        NAME(CUDA_ERROR_NO_DEVICE);
        NAME(CUDA_ERROR_INVALID_DEVICE);
        NAME(CUDA_ERROR_INVALID_CONTEXT);
        NAME(CUDA_ERROR_INVALID_HANDLE);
        NAME(CUDA_ERROR_ILLEGAL_STATE);
        NAME(CUDA_ERROR_FILE_NOT_FOUND);
        NAME(CUDA_ERROR_OPERATING_SYSTEM);
        NAME(CUDA_ERROR_NOT_FOUND);
        NAME(CUDA_ERROR_NOT_READY);
        NAME(CUDA_ERROR_CONTEXT_IS_DESTROYED);
        NAME(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
        NAME(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
        NAME(CUDA_ERROR_NOT_PERMITTED);
        NAME(CUDA_ERROR_NOT_SUPPORTED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
        NAME(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
        NAME(CUDA_ERROR_CAPTURED_EVENT);
        NAME(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    default:
        *text = NULL;
        return CUDA_ERROR_INVALID_VALUE;
    }
#undef NAME
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
    return describe(error, name);
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    return describe(error, text);
}
