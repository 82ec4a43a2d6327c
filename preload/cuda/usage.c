#include "preload/cuda/usage.h"

#include "common/system.h"
#include "preload/cuda/descriptors.h"
#include "preload/cuda/poll.h"
#include "preload/cuda/timing.h"
#include "preload/process/process.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { POLL_INTERVAL_NS = 200 * 1000 * 1000, ROUND_PATIENCE_NS = 2000 * 1000 * 1000 };

_Atomic uint32_t usage_owner;
atomic_bool usage_has_closed;

/* Held for a round of polls. A fork waits for it, so that no child inherits NVML's locks taken. */
static struct lock round_lock;
static __thread bool has_paused_for_fork;
static atomic_bool has_poller;
static _Atomic uint32_t wants_last_round;

/* On a faulty GPU the driver or NVML may never return, and the program must still be able to fork
 * and exit. */
static bool wait_for_poller(bool (*is_ready)(void))
{
    enum { STEP_NS = 100 * 1000 };
    uint64_t deadline_ns = system_clock_ns(CLOCK_MONOTONIC) + ROUND_PATIENCE_NS;
    while (!is_ready()) {
        if (system_clock_ns(CLOCK_MONOTONIC) > deadline_ns)
            return false;
        SYS(nanosleep, &(struct timespec){.tv_nsec = STEP_NS});
    }
    return true;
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
    lock_take(&round_lock); /* so that no child inherits the file that this opens */
    int error = system_process_status(0, &status);
    lock_release(&round_lock);
    return !error && status.state == 'Z' && status.threads <= 3;
}

static void take_round(bool is_last)
{
    struct thread *thread = thread_enter();
    /* Without a thread, exit was called from a signal handler inside one of our hooks. */
    if (thread) {
        lock_take(&round_lock);
        if (!usage_has_closed && !process_is_finished())
            poll_round();
        lock_release(&round_lock);
        thread_leave(thread);
    }
    if (is_last)
        usage_has_closed = true;
}

static void *keep_polling(void *argument)
{
    pthread_setname_np(pthread_self(), "gpumemtrace-gpu");
    while (!usage_has_closed) {
        futex_wait(&wants_last_round, false, POLL_INTERVAL_NS);
        if (program_has_ended()) {
            has_poller = false;
            return argument;
        }
        take_round(wants_last_round);
    }
    /* To end now would run the driver's thread destructors while it shuts down. */
    while (!program_has_ended())
        futex_wait(&wants_last_round, true, POLL_INTERVAL_NS);
    return argument;
}

static void start_polling(void)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pthread_t poller;
    has_poller = pthread_create(&poller, NULL, keep_polling, NULL) == 0;
    if (has_poller)
        pthread_detach(poller);
    else
        process_note(0, "no thread could be started to poll the GPU, so its free memory was read "
                        "only at the program's own calls");
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static bool has_closed(void)
{
    return usage_has_closed;
}

/* The driver and the runtime shut down in exit handlers that they registered earlier. The last
 * round is left to the poller, since this thread could not give up on it. */
static void close_usage(void)
{
    if (usage_is_inherited() || usage_has_closed)
        return;
    wants_last_round = true;
    if (!has_poller)
        return take_round(true);
    futex_wake(&wants_last_round, 1);
    wait_for_poller(has_closed);
    usage_has_closed = true;
}

void usage_close_at_exit(void)
{
    atexit(close_usage);
}

static bool pause_polling(void)
{
    return lock_try(&round_lock);
}

static void before_fork(void)
{
    has_paused_for_fork = wait_for_poller(pause_polling);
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
