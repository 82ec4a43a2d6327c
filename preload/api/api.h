/* What the functions of the C API share. Any program thread. Errors are negative errno values. */
#pragma once

#include "collector/inlet/queries.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/thread.h"

#include <errno.h>

#define X(name, parameters, arguments) EXPORT int name parameters;
X(gpumemtrace_active, (void), ())
GPUMEMTRACE_FUNCTIONS_(X)
#undef X

/* Why thread_enter gave NULL. */
int api_refusal(void);
/* Gives the result of a call of collector/inlet/queries.h, or a refusal. */
#define API_ASK(query)                                   \
    ({                                                   \
        struct thread *thread_ = thread_enter();         \
        int result_ = thread_ ? (query) : api_refusal(); \
        if (thread_)                                     \
            thread_leave(thread_);                       \
        result_;                                         \
    })
/* Parses the name of a space that has one level, and refuses one that is not being tracked. */
int api_parse_space(const char *name, struct space_pattern *pattern);
/* -ENODATA for a kind that is not being tracked. */
int api_check_kind(enum space_kind kind);

/* True if `user` is a caller's struct that begins with a plausible size. */
bool api_is_sized(const void *user);
/* Fills in what both know of, zeroes the rest of the caller's struct, and leaves its size. */
void api_copy_out(void *user, const void *own, size_t own_size);
/* `own` starts zeroed. A newer caller may only leave what we do not know at its default. */
int api_copy_in(void *own, size_t own_size, const void *user);
