/* pthread_kill has no hook: libc has two versions of it that give different results, and a hook
 * would hand one of them to every caller. */
#include "preload/process/fatal_signals.h"

#include "common/system.h"
#include "preload/arch/arch.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/dismissal.h"
#include "preload/runtime/life.h"
#include "preload/runtime/recorder.h"

#undef NDEBUG
#include <assert.h>
#include <signal.h>
#include <stdlib.h>

/* As the kernel has it. */
struct signal_action {
    uintptr_t handler, flags, restorer, mask;
};

static bool has_default_action(int signal, struct signal_action *action)
{
    return SYS(rt_sigaction, signal, NULL, action, sizeof action->mask) == 0 &&
           action->handler == (uintptr_t)SIG_DFL;
}

static bool kills_by_default(int signal)
{
    static const int harmless[] = {SIGCHLD, SIGCONT, SIGURG,  SIGWINCH,
                                   SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++)
        if (signal == harmless[i])
            return false;
    /* The first process of a namespace is immune to the default actions of its own signals. */
    return SYS(getpid) != 1;
}

bool kill_reaches_us(int pid)
{
    return pid == 0 || pid == SYS(getpid) || (pid != -1 && pid == -SYS(getpgid, 0));
}

bool finish_for_signal(int signal)
{
    struct signal_action action = {0};
    if (!has_default_action(signal, &action) || !kills_by_default(signal) || !process_is_ours())
        return false;
    uint64_t blocked = 0;
    SYS(rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
    if (!(blocked & signal_bit(signal))) {
        recorder_finish(killed_by(signal), FINISH_TENTATIVE);
        return true;
    }
    /* A handler that cleans up and sends its signal again dies of it on returning. */
    if (signal_frame_mask(action.restorer, &blocked) && !(blocked & signal_bit(signal)))
        recorder_finish(killed_by(signal), FINISH_EXPECTED);
    return false;
}

#define SENDING_HOOK(name, parameters, is_to_self, ...)               \
    EXPORT int name parameters                                        \
    {                                                                 \
        bool is_finished = (is_to_self) && finish_for_signal(signal); \
        int result = REAL(name)(__VA_ARGS__);                         \
        if (is_finished)                                              \
            recorder_resume();                                        \
        return result;                                                \
    }

SENDING_HOOK(raise, (int signal), true, signal)
SENDING_HOOK(killpg, (pid_t group, int signal), group >= 0 && kill_reaches_us(-group), group,
             signal)
SENDING_HOOK(sigqueue, (pid_t pid, int signal, const union sigval value), pid == SYS(getpid), pid,
             signal, value)

EXPORT int kill(pid_t pid, int signal)
{
    bool is_finished = kill_reaches_us(pid) && finish_for_signal(signal);
    int collector = signal == SIGTERM ? dismissal_announce(pid) : 0;
    int result = REAL(kill)(pid, signal);
    dismissal_confirm(pid, collector);
    if (is_finished)
        recorder_resume();
    return result;
}

/* A handler of SIGABRT gets its turn first, as inside abort, because it may never return. */
EXPORT void abort(void)
{
    if (process_is_ours()) {
        if (!has_default_action(SIGABRT, &(struct signal_action){0})) {
            uint64_t only_abort = signal_bit(SIGABRT);
            SYS(rt_sigprocmask, SIG_UNBLOCK, &only_abort, NULL, sizeof only_abort);
            REAL(raise)(SIGABRT);
            SYS(rt_sigaction, SIGABRT, &(struct signal_action){0}, NULL, sizeof only_abort);
        }
        recorder_finish(killed_by(SIGABRT), FINISH_FINAL);
    }
    REAL(abort)();
    __builtin_unreachable();
}

/* libc's own call of abort passes no hook, so its message has to follow the report. */
EXPORT void __assert_fail(const char *assertion, const char *file, unsigned line,
                          const char *function)
{
    if (process_is_ours() && has_default_action(SIGABRT, &(struct signal_action){0}))
        recorder_finish(killed_by(SIGABRT), FINISH_FINAL);
    REAL(__assert_fail)(assertion, file, line, function);
    __builtin_unreachable();
}
