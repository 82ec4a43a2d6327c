#include "preload/runtime/dismissal.h"

#include "common/system.h"
#include "preload/runtime/ancestors.h"
#include "preload/runtime/life.h"
#include "preload/runtime/recorder.h"
#include "preload/runtime/service.h"

#include <signal.h>

/* Both do nothing by default. The first names the sender. With the second it is an announcement,
 * which has been answered once the second is gone; alone it is a confirmation. */
enum { MESSAGE = SIGURG, RECEIPT = SIGWINCH };
enum { LOOK_NS = 500000, NOTICE_NS = 250000000, LONGEST_WAIT_NS = 2000000000, MAX_GENERATIONS = 8 };

struct announcement {
    int pid, collector;
};

static bool is_descendant(int pid)
{
    struct process_status status;
    for (int i = 0; i < MAX_GENERATIONS && pid > 1; i++, pid = status.parent_pid) {
        if (system_process_status(pid, &status) != 0)
            return false;
        if (status.parent_pid == SYS(getpid))
            return true;
    }
    return false;
}

/* A thread that is stopped will not answer, nor one that has long left the message lying: it may be
 * another run's root, or unable to read /proc. */
static bool is_awaited(int thread, uint64_t waited_ns)
{
    struct process_status status;
    return system_process_status(thread, &status) == 0 && status.state != 'T' &&
           status.state != 't' && status.pending_signals & signal_bit(RECEIPT) &&
           waited_ns < (status.pending_signals & signal_bit(MESSAGE) ? NOTICE_NS : LONGEST_WAIT_NS);
}

static void announce(void *argument)
{
    struct announcement *to = argument;
    int thread = is_descendant(to->pid) ? collector_thread_of(to->pid) : 0;
    if (!thread || SYS(tgkill, to->pid, thread, RECEIPT) || SYS(tgkill, to->pid, thread, MESSAGE))
        return;
    to->collector = thread;
    uint64_t start_ns = system_clock_ns(CLOCK_MONOTONIC);
    while (is_awaited(thread, system_clock_ns(CLOCK_MONOTONIC) - start_ns))
        SYS(nanosleep, &(struct timespec){.tv_nsec = LOOK_NS}, NULL);
}

int dismissal_announce(int pid)
{
    struct announcement to = {pid, 0};
    /* Our own thread reads /proc, so that the program's descriptors are left alone. */
    if (pid > 0 && process_is_ours())
        service_call_thread(announce, &to, sizeof to);
    return to.collector;
}

void dismissal_confirm(int pid, int collector)
{
    if (collector)
        SYS(tgkill, pid, collector, MESSAGE);
}

/* Returns its sender. A thread's own signal is taken before one that is the whole process's. */
static int take_signal(int signal)
{
    uint64_t only = signal_bit(signal);
    siginfo_t info = {0};
    SYS(rt_sigtimedwait, &only, &info, &(struct timespec){0}, sizeof only);
    return info.si_pid;
}

void dismissal_answer(void)
{
    /* This set includes the program's signals, so it only saves most of the reads. */
    uint64_t pending = 0;
    SYS(rt_sigpending, &pending, sizeof pending);
    struct process_status own;
    if (!(pending & signal_bit(MESSAGE)) || system_process_status((int)SYS(gettid), &own) != 0 ||
        !(own.pending_signals & signal_bit(MESSAGE)))
        return;
    int sender = take_signal(MESSAGE);
    if (!(own.pending_signals & signal_bit(RECEIPT)))
        return recorder_outlive_sigterm();
    recorder_expect_sigterm(sender, !(own.handled_signals & signal_bit(SIGTERM)));
    take_signal(RECEIPT);
}
