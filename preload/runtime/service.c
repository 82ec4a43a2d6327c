#include "preload/runtime/service.h"

#include "collector/base/lock.h"
#include "collector/base/long_lock.h"
#include "collector/base/pages.h"
#include "common/patience.h"
#include "preload/arch/arch.h"
#include "preload/runtime/priority.h"
#include "preload/runtime/thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { TICK_NS = 125000000, LOOK_NS = 20000000, TICKS_PER_WATCH = 4, STACK_BYTES = 256 << 10 };
/* A thread that is this late for a tick, and has run this little since the last, is being starved.
 */
enum { LATE_NS = 50000000, STARVED_NS = 10000000 };

enum call { CALL_NONE, CALL_POSTED, CALL_RUNNING };

static struct {
    struct service_duties duties;
    char *memory; /* a guard page, the stack, and thread-local storage */
    _Atomic uint64_t next_tick_ns, used_at_alarm_ns;

    _Atomic uint32_t thread_id; /* the kernel clears it when the thread ends */
    _Atomic uint32_t wake_count;
    _Atomic uint64_t pulses;
    struct long_lock loan; /* imposed on the thread, which lets go after each round of its work */
    atomic_bool should_stop;
    int pauses;

    struct lock call_lock;    /* held for a call, a tick without the thread, a start or a stop */
    struct patience patience; /* of all callers together, so that only one waits for a hang */
    _Atomic(enum call) call;
    void (*work)(void *);
    _Alignas(16) char argument[SERVICE_ARGUMENT_BYTES];
} service;

static void wake(void)
{
    service.wake_count++;
    futex_wake(&service.wake_count, 1);
}

/* Waits for the thread to end a round of work, which it does at the caller's priority. */
static bool lend_priority(uint64_t timeout_ns)
{
    long_lock_impose(&service.loan, (int)service.thread_id);
    wake();
    if (!long_lock_take(&service.loan, timeout_ns))
        return false;
    long_lock_release(&service.loan);
    return true;
}

/* Returns the processor time that the thread has used since the alarm was last set. */
static uint64_t set_alarm(uint64_t delay_ns)
{
    inlet_set_alarm(delay_ns);
    uint64_t used_ns = thread_time_ns((int)service.thread_id);
    return used_ns - atomic_exchange(&service.used_at_alarm_ns, used_ns);
}

static bool tick_if_due(void)
{
    uint64_t now = order_clock_ns();
    if (now < service.next_tick_ns)
        return false;
    service.next_tick_ns = now + TICK_NS;
    set_alarm(TICK_NS + LATE_NS);
    /* Like a call, it can take any time, during which nobody would end a lease. */
    lease_offer(false);
    service.duties.tick();
    return true;
}

static void prepare_thread(void)
{
    thread_hide();
    SYS(prctl, PR_SET_NAME, SERVICE_NAME);
    /* Otherwise the program could not unmount what it has left. */
    SYS(chdir, "/");
    SYS(umask, 077);
    priority_begin();
    service.duties.begin();
}

/* Until the next tick, a wake-up, or `longest_ns` from now. */
static void rest(uint32_t seen, uint64_t longest_ns)
{
    uint64_t now = order_clock_ns(), until = service.next_tick_ns;
    if (now < until && longest_ns < until - now)
        until = now + longest_ns;
    uint64_t step_ns = service.duties.look ? LOOK_NS : TICK_NS;
    do {
        if (now < until)
            futex_wait(&service.wake_count, seen, until - now < step_ns ? until - now : step_ns);
        if (service.duties.look)
            service.duties.look();
    } while (service.wake_count == seen && (now = order_clock_ns()) < until);
}

static int serve(void *unused)
{
    (void)unused;
    prepare_thread();
    service.call = CALL_NONE;
    unsigned ticks = 0;
    for (uint32_t seen = service.wake_count; !service.should_stop; seen = service.wake_count) {
        if (atomic_compare_exchange_strong(&service.call, &(enum call){CALL_POSTED},
                                           CALL_RUNNING)) {
            lease_offer(false);
            service.work(service.argument);
            service.call = CALL_NONE;
        }
        uint64_t longest_ns = inlet_serve();
        if (tick_if_due() && ++ticks % TICKS_PER_WATCH == 0)
            service.duties.watch();
        if (long_lock_holder(&service.loan) == (int)service.thread_id)
            long_lock_release(&service.loan);
        rest(seen, longest_ns);
    }
    lease_offer(false);
    return 0;
}

/* False if the thread has gone, or is stuck. */
static bool wait_for_call(void)
{
    while (
        service.call != CALL_NONE && service.thread_id &&
        patience_lasts(&service.patience, thread_time_ns((int)service.thread_id) + service.pulses))
        lend_priority(ROUND_NS);
    return service.call == CALL_NONE;
}

static bool call_thread(void (*work)(void *), void *argument, size_t bytes)
{
    INVARIANT(bytes <= sizeof service.argument);
    if (!service.thread_id || !wait_for_call())
        return false;
    service.work = work;
    if (bytes)
        memcpy(service.argument, argument, bytes);
    service.call = CALL_POSTED;
    if (!wait_for_call()) {
        atomic_compare_exchange_strong(&service.call, &(enum call){CALL_POSTED}, CALL_NONE);
        return false;
    }
    if (bytes)
        memcpy(argument, service.argument, bytes);
    return true;
}

static void start_thread(void)
{
    size_t storage = thread_storage_bytes(&this_thread, &errno);
    if (!service.memory) {
        service.memory = pages_map(STACK_BYTES + storage, PAGES_WIPED);
        if (!service.memory)
            return;
        SYS(mprotect, service.memory, page_bytes(), PROT_NONE);
    }
    char *stack_top = service.memory + STACK_BYTES;
    service.should_stop = false;
    service.loan = (struct long_lock){0};
    /* Its preparation counts as a call. */
    service.call = CALL_RUNNING;
    clone_and_call(CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_SETTLS | CLONE_PARENT_SETTID |
                       CLONE_CHILD_CLEARTID,
                   stack_top, &service.thread_id, thread_storage_init(stack_top, storage), serve,
                   NULL);
    wait_for_call();
}

static void stop_thread(void)
{
    int id = (int)service.thread_id;
    service.should_stop = true;
    wake();
    patience_wait_for_thread(&service.patience, id, &service.thread_id);
}

/* A thread that was stuck when it was told to stop may end long after service_resume. */
static void restart_if_due(void)
{
    if (service.should_stop && !service.pauses && !service.thread_id)
        start_thread();
}

/* Does the work on a program's thread, and takes back the signals that its writes raise. Nothing
 * can cut it short if it hangs, except a fatal signal. */
static void call_here(void (*work)(void *), void *argument)
{
    uint64_t before = 0, after = 0;
    SYS(rt_sigpending, &before, sizeof before);
    system_admit_fatal_signals();
    work(argument);
    system_block_signals();
    SYS(rt_sigpending, &after, sizeof after);
    uint64_t raised = after & ~before & (signal_bit(SIGPIPE) | signal_bit(SIGXFSZ));
    for (int count = __builtin_popcountll(raised); count; count--)
        SYS(rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
}

void service_init(struct service_duties duties)
{
    service = (typeof(service)){
        .duties = duties,
        .next_tick_ns = order_clock_ns() + TICK_NS,
    };
    set_alarm(TICK_NS + LATE_NS);
    uint64_t mask = lock_take_masked(&service.call_lock);
    start_thread();
    lock_release_masked(&service.call_lock, mask);
}

static void tick_as_work(void *unused)
{
    (void)unused;
    tick_if_due();
}

/* The tick is late. A real-time caller may be why, and then has to let the thread run. */
static void catch_up(void)
{
    enum { LOAN_NS = 1000000 };
    bool is_starved = set_alarm(TICK_NS) < STARVED_NS;
    if (!service.thread_id) {
        service_call(tick_as_work, NULL, 0);
    } else if (is_starved && priority_is_real_time()) {
        uint64_t mask = system_block_signals();
        /* The first round may be one that was nearly over. */
        lend_priority(LOAN_NS);
        lend_priority(LOAN_NS);
        /* Nobody would end it, and shared stamps would then put off the next alarm. */
        lease_offer(false);
        system_restore_signals(mask);
    }
}

void service_on_backlog(void)
{
    if (service.thread_id)
        wake();
    if (inlet_alarm_is_due())
        catch_up();
}

void service_pulse(void)
{
    service.pulses++;
}

bool service_call(void (*work)(void *), void *argument, size_t bytes)
{
    uint64_t mask = lock_take_masked(&service.call_lock);
    restart_if_due();
    bool is_done = call_thread(work, argument, bytes);
    if (!is_done && !service.thread_id) {
        call_here(work, argument);
        is_done = true;
    }
    lock_release_masked(&service.call_lock, mask);
    return is_done;
}

bool service_call_thread(void (*work)(void *), void *argument, size_t bytes)
{
    uint64_t mask = lock_take_masked(&service.call_lock);
    bool is_done = call_thread(work, argument, bytes) || !service.thread_id;
    lock_release_masked(&service.call_lock, mask);
    return is_done;
}

void service_call_here(void (*work)(void *), void *argument)
{
    uint64_t mask = system_block_signals();
    call_here(work, argument);
    system_restore_signals(mask);
}

void service_pause(void)
{
    uint64_t mask = lock_take_masked(&service.call_lock);
    if (!service.pauses++)
        stop_thread();
    lock_release_masked(&service.call_lock, mask);
}

void service_resume(void)
{
    uint64_t mask = lock_take_masked(&service.call_lock);
    service.pauses--;
    restart_if_due();
    lock_release_masked(&service.call_lock, mask);
}

bool service_has_thread(void)
{
    return service.thread_id;
}
