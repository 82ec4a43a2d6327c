#include "preload/api/api.h"

#include "preload/runtime/life.h"
#include "preload/runtime/recorder.h"

#include <sys/param.h>

/* A larger size was never set. */
enum { MAX_STRUCT_BYTES = 16384 };

/* A library that stays out of the process, as under valgrind, never starts a capture. */
int api_refusal(void)
{
    if (!recorder_process())
        return -ENOSYS;
    return inlet_flags.failure ? -ENOMEM : -EBUSY;
}

int gpumemtrace_active(void)
{
    return API_ASK(0) != -ENOSYS;
}

int api_check_kind(enum space_kind kind)
{
    /* This also settles the settings, if the call comes before our constructor. */
    if (!gpumemtrace_active())
        return -ENOSYS;
    if (kind_is_of_host(kind) && settings.host == HOST_OFF)
        return -ENODATA;
    return kind == KIND_HOST && symbol_first("malloc").module != symbol_own_module() ? -ENODATA : 0;
}

int api_parse_space(const char *name, struct space_pattern *pattern)
{
    if (!name || !space_pattern_parse(name, pattern) ||
        (pattern->kind == KIND_POOL && !pattern->pool))
        return -EINVAL;
    return api_check_kind(pattern->kind);
}

static size_t size_of(const void *user)
{
    return *(const size_t *)user;
}

bool api_is_sized(const void *user)
{
    return user && size_of(user) >= sizeof(size_t) && size_of(user) <= MAX_STRUCT_BYTES;
}

void api_copy_out(void *user, const void *own, size_t own_size)
{
    size_t size = size_of(user), shared = MIN(size, own_size);
    memcpy(user, own, shared);
    memset((char *)user + shared, 0, size - shared);
    *(size_t *)user = size;
}

int api_copy_in(void *own, size_t own_size, const void *user)
{
    if (!api_is_sized(user))
        return -EINVAL;
    for (size_t i = own_size; i < size_of(user); i++)
        if (((const char *)user)[i])
            return -E2BIG;
    /* Every member is one word, and half a pointer is worse than none. */
    memcpy(own, user, MIN(size_of(user), own_size) & -sizeof(uint64_t));
    return 0;
}
