#include "common/patience.h"

#include "common/system.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/wait.h>

static const struct timespec one_round = {.tv_nsec = ROUND_NS};

/* The kernel names a task's clock by the complement of its id, above three bits for the kind. */
enum task_clock { PROCESS_CLOCK = 2, THREAD_CLOCK = 6 };

static uint64_t task_time_ns(int id, enum task_clock kind)
{
    return id ? system_clock_ns((clockid_t)(~(unsigned)id << 3 | kind)) : 0;
}

uint64_t thread_time_ns(int thread)
{
    return task_time_ns(thread, THREAD_CLOCK);
}

bool patience_wait_for_thread(struct patience *patience, int id, _Atomic uint32_t *id_word)
{
    while (*id_word) {
        if (!patience_lasts(patience, thread_time_ns(id)))
            return false;
        if (SYS(futex, id_word, FUTEX_WAIT, id, &one_round) == -ETIMEDOUT)
            system_take_fatal_signals();
    }
    /* The word is cleared a moment before the thread leaves, or longer under a tracer. */
    for (int tries = 0; tries < 10000 && SYS(tgkill, SYS(getpid), id, 0) == 0; tries++)
        SYS(nanosleep, &(struct timespec){.tv_nsec = 20000}, NULL);
    return true;
}

bool patience_wait_for_child(int child, void (*each_round)(void))
{
    const uint64_t most_rounds = 600 * 1000000000ull / ROUND_NS, only_child = signal_bit(SIGCHLD);
    struct patience patience = {0};
    for (uint64_t rounds = 0; child > 0; rounds++) {
        int status = 0;
        long ended = SYS(wait4, child, &status, WNOHANG, NULL);
        if (ended)
            return ended == child && status == 0;
        if (rounds == most_rounds ||
            !patience_lasts(&patience, task_time_ns(child, PROCESS_CLOCK))) {
            /* It is not reaped, since a hung file system may not even let it die. */
            SYS(kill, child, SIGKILL);
            break;
        }
        if (each_round)
            each_round();
        SYS(rt_sigtimedwait, &only_child, NULL, &one_round, sizeof only_child);
    }
    return false;
}
