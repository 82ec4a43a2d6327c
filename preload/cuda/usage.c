#include "preload/cuda/usage.h"

#include "common/system.h"
#include "preload/cuda/descriptors.h"
#include "preload/cuda/poll.h"
#include "preload/cuda/timing.h"
#include "preload/process/process.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { POLL_INTERVAL_NS = 200 * 1000 * 1000, ROUND_PATIENCE_MS = 2000 };

_Atomic uint32_t usage_owner;
atomic_bool usage_has_closed;

/* Held for a round of polls. A fork waits for it, so that no child inherits NVML's locks taken. */
static struct lock round_lock;
static __thread bool has_paused_for_fork;

/* Takes round_lock, unless the round is stuck: on a faulty GPU the driver or NVML may never return,
 * and the program must still be able to fork and exit. */
static bool pause_polling(void)
{
    for (int waited_ms = 0; waited_ms < ROUND_PATIENCE_MS; waited_ms++) {
        if (lock_try(&round_lock))
            return true;
        SYS(nanosleep, &(struct timespec){.tv_nsec = 1000L * 1000});
    }
    return false;
}

static void poll_round(void)
{
    descriptors_check();
    devices_for_each (device) {
        timing_collect(device);
        poll_device(device);
    }
}

/* A main thread that has ended still counts, as do the collector's and this one. */
static bool program_has_ended(void)
{
    struct process_status status;
    return system_process_status(0, &status) == 0 && status.state == 'Z' && status.threads <= 3;
}

static void *keep_polling(void *argument)
{
    pthread_setname_np(pthread_self(), "gpumemtrace-gpu");
    for (bool is_over = false; !is_over;) {
        _Atomic uint32_t never_woken = 0;
        futex_wait(&never_woken, 0, POLL_INTERVAL_NS);
        struct thread *thread = thread_enter();
        lock_take(&round_lock);
        is_over = !thread || usage_has_closed || program_has_ended();
        if (!is_over && !process_is_finished())
            poll_round();
        lock_release(&round_lock);
        if (thread)
            thread_leave(thread);
    }
    return argument;
}

static void start_polling(void)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pthread_t poller;
    if (pthread_create(&poller, NULL, keep_polling, NULL) == 0)
        pthread_detach(poller);
    else
        process_note(0, "no thread could be started to poll the GPU, so its free memory was read "
                        "only at the program's own calls");
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

/* The driver and the runtime shut down in exit handlers that they registered earlier. */
static void close_usage(void)
{
    if (usage_is_inherited() || usage_has_closed)
        return;
    struct thread *thread = thread_enter();
    /* Without a thread, exit was called from a signal handler inside one of our hooks. */
    bool has_paused = thread && pause_polling();
    if (has_paused)
        poll_round();
    usage_has_closed = true;
    if (has_paused)
        lock_release(&round_lock);
    if (thread)
        thread_leave(thread);
}

void usage_close_at_exit(void)
{
    atexit(close_usage);
}

static void before_fork(void)
{
    has_paused_for_fork = pause_polling();
}

static void after_fork(void)
{
    if (has_paused_for_fork)
        lock_release(&round_lock);
}

void usage_open(void)
{
    uint32_t none = 0;
    if (!atomic_compare_exchange_strong(&usage_owner, &none, fork_generation))
        return;
    usage_close_at_exit();
    pthread_atfork(before_fork, after_fork, NULL);
    start_polling();
}
