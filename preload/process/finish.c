#include "preload/process/finish.h"

#include "common/system.h"
#include "preload/loader/symbols.h"
#include "preload/process/late_faults.h"
#include "preload/runtime/exit_report.h"
#include "preload/runtime/life.h"
#include "preload/runtime/recorder.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int quick_exit_status;

static struct capture_end exited_with(int status)
{
    return (struct capture_end){ENDED_EXIT, status & 0xff, CAPTURE_UNKNOWN, .is_complete = true};
}

void finish_exit(int status)
{
    if (!process_is_ours())
        return;
    late_faults_hold_back();
    recorder_finish(exited_with(status), FINISH_FINAL);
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

/* The parent leaves by a call inside libc. */
EXPORT int daemon(int keep_directory, int keep_descriptors)
{
    bool is_ours = process_is_ours();
    if (is_ours)
        recorder_finish(exited_with(0), FINISH_TENTATIVE);
    int result = REAL(daemon)(keep_directory, keep_descriptors);
    if (is_ours && result != 0)
        recorder_resume();
    return result;
}

bool finish_for_exec(void)
{
    if (!process_is_ours())
        return false;
    struct capture_end end = {ENDED_EXEC, CAPTURE_UNKNOWN, CAPTURE_UNKNOWN, .is_complete = true};
    recorder_finish(end, FINISH_TENTATIVE);
    return true;
}

/* The kernel counts an ended first thread until the whole process has gone. */
void finish_if_last_thread(void)
{
    struct process_status status = {0};
    if (system_process_status(0, &status) != 0 || status.state != 'Z' || status.threads != 2)
        return;
    int code = status.wait_status;
    if (WIFSIGNALED(code)) {
        recorder_finish_here(killed_by(WTERMSIG(code)));
        uintptr_t default_action[4] = {0};
        SYS(rt_sigaction, WTERMSIG(code), default_action, NULL, sizeof(uint64_t));
        SYS(tgkill, SYS(getpid), SYS(gettid), WTERMSIG(code));
        system_restore_signals(~signal_bit(WTERMSIG(code)));
    }
    recorder_finish_here(exited_with(WEXITSTATUS(code)));
    SYS(exit_group, WEXITSTATUS(code));
}
