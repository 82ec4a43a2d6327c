/* Calls during which the collector thread must not exist: the kernel refuses some of them to a
 * process with threads, and libc repeats the others on every thread that it knows of. The thread
 * comes back with the caller's new namespaces and credentials. */
#include "preload/loader/symbols.h"
#include "preload/process/service.h"
#include "preload/process/start.h"

#include <grp.h>
#include <sched.h>
#include <unistd.h>

#define PAUSING_HOOK(name, parameters, ...)   \
    EXPORT int name parameters                \
    {                                         \
        bool is_ours = process_is_ours();     \
        if (is_ours)                          \
            service_pause();                  \
        int result = REAL(name)(__VA_ARGS__); \
        if (is_ours)                          \
            service_resume();                 \
        return result;                        \
    }

PAUSING_HOOK(unshare, (int flags), flags)
PAUSING_HOOK(setns, (int descriptor, int type), descriptor, type)
PAUSING_HOOK(setuid, (uid_t user), user)
PAUSING_HOOK(setgid, (gid_t group), group)
PAUSING_HOOK(seteuid, (uid_t user), user)
PAUSING_HOOK(setegid, (gid_t group), group)
PAUSING_HOOK(setreuid, (uid_t real, uid_t effective), real, effective)
PAUSING_HOOK(setregid, (gid_t real, gid_t effective), real, effective)
PAUSING_HOOK(setresuid, (uid_t real, uid_t effective, uid_t saved), real, effective, saved)
PAUSING_HOOK(setresgid, (gid_t real, gid_t effective, gid_t saved), real, effective, saved)
PAUSING_HOOK(setgroups, (size_t count, const gid_t *groups), count, groups)
PAUSING_HOOK(initgroups, (const char *user, gid_t group), user, group)
