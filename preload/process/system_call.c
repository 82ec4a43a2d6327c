/* What the other hooks do, for programs that call the kernel through syscall(). */
#include "common/system.h"
#include "preload/host/mmap.h"
#include "preload/loader/symbols.h"
#include "preload/process/credentials.h"
#include "preload/process/fatal_signals.h"
#include "preload/process/finish.h"
#include "preload/process/memory_locks.h"
#include "preload/process/namespaces.h"
#include "preload/runtime/recorder.h"

#include <unistd.h>

enum { ARGUMENTS = 6 };

static inline long forward(long number, const long *list)
{
    return REAL(syscall)(number, list[0], list[1], list[2], list[3], list[4], list[5]);
}

static long forward_and_resume(bool is_finished, long number, const long *list)
{
    long result = forward(number, list);
    if (is_finished)
        recorder_resume();
    return result;
}

static long change_credentials(long number, const long *list)
{
    bool is_ours = credentials_prepare();
    long result = forward(number, list);
    if (is_ours && result == 0)
        credentials_follow();
    return result;
}

EXPORT long syscall(long number, ...)
{
    /* Like libc's, it passes on six arguments whatever the caller gave. */
    long list[ARGUMENTS];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < ARGUMENTS; i++)
        list[i] = va_arg(rest, long);
    va_end(rest);

    void *address = (void *)list[0];
    switch (number) {
    case SYS_unshare:
    case SYS_setns:
        return CALL_AS_ONLY_THREAD(forward(number, list));
    case SYS_setuid:
    case SYS_setgid:
    case SYS_setreuid:
    case SYS_setregid:
    case SYS_setresuid:
    case SYS_setresgid:
    case SYS_setgroups:
        return change_credentials(number, list);
    case SYS_execve:
    case SYS_execveat:
        return forward_and_resume(finish_for_exec(), number, list);
    case SYS_kill:
        return forward_and_resume(kill_reaches_us((int)list[0]) && finish_for_signal((int)list[1]),
                                  number, list);
    case SYS_tgkill:
        return forward_and_resume((int)list[1] == SYS(gettid) && finish_for_signal((int)list[2]),
                                  number, list);
    case SYS_mlockall:
        return lock_programs_memory((int)list[0]);
    case SYS_mmap:
        return (long)traced_mmap(MAPPING_CALLER(true), address, list[1], (int)list[2], (int)list[3],
                                 (int)list[4], list[5]);
    case SYS_munmap:
        return traced_munmap(MAPPING_CALLER(true), address, list[1]);
    case SYS_mremap:
        return (long)traced_mremap(MAPPING_CALLER(true), address, list[1], list[2], (int)list[3],
                                   (void *)list[4]);
    case SYS_mprotect:
        return traced_mprotect(MAPPING_CALLER(true), address, list[1], (int)list[2]);
    case SYS_shmat:
        return (long)traced_shmat(MAPPING_CALLER(true), (int)list[0], (void *)list[1],
                                  (int)list[2]);
    case SYS_shmdt:
        return traced_shmdt(MAPPING_CALLER(true), address);
    case SYS_exit_group:
        finish_exit((int)list[0]);
        break;
    }
    return forward(number, list);
}

/* libc has had it only since 2.30, so there may be none to pass the call on to. */
EXPORT int tgkill(pid_t pid, pid_t thread, int signal);
EXPORT int tgkill(pid_t pid, pid_t thread, int signal)
{
    return (int)syscall(SYS_tgkill, pid, thread, signal);
}
