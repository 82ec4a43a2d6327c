#include "preload/runtime/life.h"

#include "collector/base/lock.h"
#include "collector/base/pages.h"
#include "common/patience.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/thread.h"

#include <errno.h>

enum stage { STAGE_NEW, STAGE_STARTING, STAGE_STARTED };

struct life {
    _Atomic uint32_t stage;
    int pid;
    atomic_bool has_thread;
};

struct settings settings;
struct run run;

/* The kernel zeroes its page in a forked child, so that even a fork that runs no handlers, or a
 * handler that runs before ours, finds the profiler not started. NULL before the first start. */
static struct life *_Atomic life;

extern __attribute__((visibility("hidden"))) const struct wiring __start_wiring[];
extern void *__libc_stack_end;

/* The kernel put the argument count, the arguments and the environment at the top of the stack. */
char *const *process_first_arguments(void)
{
    return (char *const *)__libc_stack_end + 1;
}

char *const *process_first_environment(void)
{
    return process_first_arguments() + *(const long *)__libc_stack_end + 1;
}

/* Behind libc, as when it is opened with dlopen, the library would see nothing. Valgrind ends a
 * program that has a thread like ours. */
static bool must_stay_out(void)
{
    static _Atomic enum { UNDECIDED, STAY_OUT, TAKE_PART } decision;
    if (decision == UNDECIDED) {
        const char *preloads = environment_get(process_first_environment(), "LD_PRELOAD") ?: "";
        bool is_unfit = !symbol_next("exit").address || strstr(preloads, "/vgpreload_core-");
        decision = is_unfit ? STAY_OUT : TAKE_PART;
    }
    return decision == STAY_OUT;
}

static bool has_life(void)
{
    struct life *none = NULL, *page = life ? NULL : pages_map(sizeof *page, PAGES_WIPED);
    if (page && !atomic_compare_exchange_strong(&life, &none, page))
        pages_unmap(page, sizeof *page);
    return life;
}

static void start(void)
{
    static bool is_fork;
    uint64_t mask = system_block_signals();
    int saved_errno = errno;
    if (is_fork) {
        fork_generation++;
        threads_forget();
    }
    life->pid = SYS(getpid);
    __start_wiring->start(is_fork);
    is_fork = true;
    errno = saved_errno;
    life->stage = STAGE_STARTED;
    futex_wake(&life->stage, INT_MAX);
    system_restore_signals(mask);
}

bool process_start(void)
{
    if (must_stay_out() || !has_life())
        return false;
    uint32_t stage = STAGE_NEW;
    if (atomic_compare_exchange_strong(&life->stage, &stage, STAGE_STARTING))
        start();
    while (life->stage != STAGE_STARTED)
        futex_wait(&life->stage, STAGE_STARTING, ROUND_NS);
    return life->pid == SYS(getpid);
}

void process_adopt_thread(void)
{
    if (!atomic_exchange(&life->has_thread, true))
        __start_wiring->add_notes();
}

void process_notice_fork(void)
{
    /* Another handler's allocation may have started it already. */
    if (life->pid != SYS(getpid) || life->stage != STAGE_STARTED) {
        *life = (struct life){STAGE_NEW};
        thread_forget_own();
    }
    process_is_ours();
}

bool process_is_ours(void)
{
    if (!life || life->stage == STAGE_NEW) {
        struct thread *thread = thread_enter();
        if (thread)
            thread_leave(thread);
    }
    return life && life->stage == STAGE_STARTED && life->pid == SYS(getpid);
}
