#include "preload/process/finish.h"

#include "preload/loader/symbols.h"
#include "preload/process/exit_report.h"
#include "preload/process/recorder.h"
#include "preload/process/start.h"

#undef NDEBUG
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>

static int quick_exit_status;

static void finish_exit(int status)
{
    if (process_is_ours())
        recorder_finish((struct capture_end){ENDED_EXIT, status & 0xff, CAPTURE_UNKNOWN, true});
}

static void finish_killed(int signal)
{
    recorder_finish((struct capture_end){ENDED_KILLED, CAPTURE_UNKNOWN, signal, true});
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    /* libc is about to flush it anyway, and the report belongs after the program's last words. */
    if (exit_report_is_wanted() && stdout && ftrylockfile(stdout) == 0) {
        if (__fpending(stdout))
            fflush_unlocked(stdout);
        funlockfile(stdout);
    }
    finish_exit(status);
}

static void at_quick(void)
{
    finish_exit(quick_exit_status);
}

/* Registered this early, they run after the program's handlers and every library's destructors. */
void finish_install(void)
{
    static atomic_bool is_installed;
    if (atomic_exchange(&is_installed, true))
        return;
    on_exit(at_exit, NULL);
    at_quick_exit(at_quick);
}

/* For a constructor that exits before ours has run. */
EXPORT void exit(int status)
{
    finish_install();
    REAL(exit)(status);
    __builtin_unreachable();
}

EXPORT void quick_exit(int status)
{
    finish_install();
    quick_exit_status = status;
    REAL(quick_exit)(status);
    __builtin_unreachable();
}

EXPORT void _exit(int status)
{
    finish_exit(status);
    REAL(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

static bool has_default_action(int signal)
{
    uintptr_t action[4] = {0};
    return SYS(rt_sigaction, signal, NULL, action, sizeof(uint64_t)) == 0 &&
           action[0] == (uintptr_t)SIG_DFL;
}

static bool would_kill_now(int signal)
{
    static const int harmless[] = {0,       SIGCHLD, SIGCONT, SIGURG, SIGWINCH,
                                   SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++)
        if (signal == harmless[i])
            return false;
    uint64_t blocked = 0;
    SYS(rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
    /* The first process of a namespace is immune to the default actions of its own signals. */
    return has_default_action(signal) && !(blocked >> (signal - 1) & 1) && SYS(getpid) != 1;
}

/* Makes `call`, which sends a signal, having finished the capture first if that will kill us. */
#define SEND(is_to_self, signal, call)                                                \
    ({                                                                                \
        bool is_fatal_ = (is_to_self) && would_kill_now(signal) && process_is_ours(); \
        if (is_fatal_)                                                                \
            finish_killed(signal);                                                    \
        int result_ = call;                                                           \
        if (is_fatal_)                                                                \
            recorder_resume();                                                        \
        result_;                                                                      \
    })

EXPORT int raise(int signal)
{
    return SEND(true, signal, REAL(raise)(signal));
}

EXPORT int kill(pid_t pid, int signal)
{
    bool is_to_self = pid == 0 || pid == SYS(getpid) || (pid != -1 && pid == -SYS(getpgid, 0));
    return SEND(is_to_self, signal, REAL(kill)(pid, signal));
}

EXPORT int killpg(pid_t group, int signal)
{
    return SEND(group == 0 || group == SYS(getpgid, 0), signal, REAL(killpg)(group, signal));
}

/* A handler of SIGABRT gets its turn first, as inside abort, because it may never return. */
EXPORT void abort(void)
{
    if (process_is_ours()) {
        if (!has_default_action(SIGABRT)) {
            uint64_t only_abort = 1ull << (SIGABRT - 1);
            SYS(rt_sigprocmask, SIG_UNBLOCK, &only_abort, NULL, sizeof only_abort);
            REAL(raise)(SIGABRT);
            sigaction(SIGABRT, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        }
        finish_killed(SIGABRT);
    }
    REAL(abort)();
    __builtin_unreachable();
}

/* libc's own call of abort passes no hook. */
EXPORT void __assert_fail(const char *assertion, const char *file, unsigned line,
                          const char *function)
{
    if (process_is_ours() && has_default_action(SIGABRT))
        finish_killed(SIGABRT);
    REAL(__assert_fail)(assertion, file, line, function);
    __builtin_unreachable();
}
