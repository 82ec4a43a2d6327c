#include "preload/cuda/poller.h"

#include "common/system.h"
#include "preload/cuda/budget.h"
#include "preload/cuda/descriptors.h"
#include "preload/cuda/poll.h"
#include "preload/cuda/timing.h"
#include "preload/runtime/life.h"
#include "preload/runtime/notes.h"
#include "preload/runtime/recorder.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>

#define LIST_INTERVAL_NS 3000000000ull
enum { ROUND_INTERVAL_NS = 200 * 1000 * 1000, ANSWER_PATIENCE_NS = 500 * 1000 * 1000 };

/* Held while the thread works. A fork waits for it, so that no child inherits NVML's locks taken.
 */
static struct lock work_lock;
static __thread bool has_paused_for_fork;
static atomic_bool has_thread, wants_last_round;
/* An answer came too late. Nobody waits for another until the thread has caught up. */
static atomic_bool is_behind;
static _Atomic uint32_t wake_count;

static uint64_t now_ns(void)
{
    return system_clock_ns(CLOCK_MONOTONIC);
}

static bool list(struct known_device *device)
{
    device->listed_ns = now_ns();
    return poll_with_nvml(device);
}

static void answer_requests(void)
{
    devices_for_each (device) {
        uint32_t request = device->requests;
        if (request == device->answers)
            continue;
        device->has_good_answer = list(device);
        device->answers = request;
        futex_wake(&device->answers, INT_MAX);
    }
    is_behind = false;
}

/* A device whose memory the program only imports is another process's to watch. One that it has
 * left gets one more poll. */
static bool is_watched(const struct known_device *device)
{
    return device->has_contexts || device->has_loose_blocks ||
           (device->loads.begun && !device->listed_ns);
}

static void poll_as_due(void)
{
    struct known_device *longest_unlisted = NULL;
    devices_for_each (device) {
        if (budget_allows(&poll_budget, PRIORITY_MEASURE))
            budget_in_background(poll_driver, device);
        if (is_watched(device) &&
            (!longest_unlisted || device->listed_ns < longest_unlisted->listed_ns))
            longest_unlisted = device;
    }
    if (longest_unlisted && longest_unlisted->listed_ns + LIST_INTERVAL_NS <= now_ns() &&
        budget_allows(&poll_budget, PRIORITY_IDLE))
        budget_in_background(list, longest_unlisted);
}

static void poll_for_exit(void)
{
    devices_for_each (device)
        if (is_watched(device) && !(budget_allows(&poll_budget, PRIORITY_MEASURE) && list(device)))
            poll_driver(device);
}

static void take_round(void)
{
    bool is_last = wants_last_round;
    descriptors_check();
    devices_for_each (device)
        timing_collect(device);
    if (settings.poll == POLLING_ON)
        (is_last ? poll_for_exit : poll_as_due)();
    if (is_last)
        usage_has_closed = true;
}

static void work(void (*task)(void))
{
    struct thread *thread = thread_enter();
    /* Without a thread, exit was called from a signal handler inside one of our hooks. */
    if (!thread)
        return;
    lock_take(&work_lock);
    if (!usage_has_closed && !recorder_is_finished())
        task();
    lock_release(&work_lock);
    thread_leave(thread);
}

/* A main thread that has ended still counts, as do the collector's and this one. */
static bool program_has_ended(void)
{
    struct process_status status;
    lock_take(&work_lock); /* so that no child inherits the file that this opens */
    int error = system_process_status(0, &status);
    lock_release(&work_lock);
    return !error && status.state == 'Z' && status.threads <= 3;
}

static void *keep_polling(void *argument)
{
    pthread_setname_np(pthread_self(), "gpumemtrace-gpu");
    /* It runs on after the last round: to end then would run the driver's thread destructors while
     * the driver shuts down. */
    for (uint64_t due_ns = now_ns() + ROUND_INTERVAL_NS;;) {
        uint32_t seen = wake_count;
        bool is_last = wants_last_round && !usage_has_closed;
        work(answer_requests);
        if (is_last || now_ns() >= due_ns) {
            if (program_has_ended())
                break;
            work(take_round);
            due_ns = now_ns() + ROUND_INTERVAL_NS;
        }
        if (is_last)
            usage_has_closed = true;
        uint64_t now = now_ns();
        futex_wait(&wake_count, seen, now < due_ns ? due_ns - now : 1);
    }
    has_thread = false;
    return argument;
}

static void wake(void)
{
    wake_count++;
    futex_wake(&wake_count, 1);
}

static bool wait_for_answer(struct known_device *device, uint32_t request)
{
    uint64_t deadline_ns = now_ns() + ANSWER_PATIENCE_NS;
    for (uint32_t answer; (int32_t)((answer = device->answers) - request) < 0;) {
        uint64_t now = now_ns();
        if (now >= deadline_ns)
            return false;
        futex_wait(&device->answers, answer, deadline_ns - now);
    }
    return true;
}

bool poller_ask(struct known_device *device)
{
    if (is_behind || usage_has_closed || recorder_is_finished())
        return false;
    /* Here, because this thread may hold the loader's lock. */
    nvml_load();
    uint32_t request = ++device->requests;
    if (has_thread) {
        wake();
    } else if (lock_try(&work_lock)) {
        answer_requests();
        lock_release(&work_lock);
    }
    if (wait_for_answer(device, request))
        return device->has_good_answer;
    is_behind = has_thread;
    process_note(0, "the driver or NVML did not answer within half a second, so some memory may "
                    "count as unexplained; if it hangs again, set GPUMEMTRACE_POLL=off");
    return false;
}

static bool has_closed(const void *unused)
{
    (void)unused;
    return usage_has_closed;
}

/* The last round is left to the thread, since this one could not give up on it. */
void poller_finish(void)
{
    wants_last_round = true;
    if (has_thread) {
        wake();
        usage_wait_until(has_closed, NULL);
    } else {
        work(take_round);
    }
    usage_has_closed = true;
}

static bool pause_polling(const void *unused)
{
    (void)unused;
    return lock_try(&work_lock);
}

static void before_fork(void)
{
    has_paused_for_fork = usage_wait_until(pause_polling, NULL);
}

static void after_fork(void)
{
    if (has_paused_for_fork)
        lock_release(&work_lock);
}

void poller_start(void)
{
    pthread_atfork(before_fork, after_fork, NULL);
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pthread_t thread;
    has_thread = true;
    if (pthread_create(&thread, NULL, keep_polling, NULL) == 0) {
        pthread_detach(thread);
    } else {
        has_thread = false;
        process_note(0, "no thread could be started to poll the GPU, so its free memory was read "
                        "only at the program's own calls");
    }
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}
