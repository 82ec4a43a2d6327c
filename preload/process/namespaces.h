/* The kernel lets only a process with one thread change its user or time namespace. Any thread. */
#pragma once

#include "preload/runtime/life.h"
#include "preload/runtime/service.h"

#include <errno.h>

/* Makes a call, and if it is refused in a way that may be our fault, again without our thread. The
 * thread stays wherever it can: none can be started once a new pid namespace awaits children. */
#define CALL_AS_ONLY_THREAD(call)                                                       \
    ({                                                                                  \
        int errno_before_ = errno;                                                      \
        long result_ = call;                                                            \
        if (result_ < 0 && (errno == EINVAL || errno == EUSERS) && process_is_ours()) { \
            service_pause();                                                            \
            errno = errno_before_;                                                      \
            result_ = call;                                                             \
            service_resume();                                                           \
        }                                                                               \
        result_;                                                                        \
    })
