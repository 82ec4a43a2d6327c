#include "preload/runtime/service.h"

#include "collector/base/lock.h"
#include "collector/base/pages.h"
#include "preload/arch/arch.h"
#include "preload/runtime/thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { TICK_NS = 125000000, TICKS_PER_WATCH = 4, STACK_BYTES = 256 << 10, THREADLESS_STEP = 64 };

static struct {
    struct service_duties duties;
    char *memory; /* a guard page, the stack, and thread-local storage */
    _Atomic uint64_t next_tick_ns;

    _Atomic uint32_t thread_id; /* the kernel clears it when the thread ends */
    _Atomic uint32_t wake_count;
    atomic_bool should_stop;
    int pauses;

    struct lock call_lock; /* held for a call, a tick without the thread, a start or a stop */
    _Atomic uint32_t has_call;
    void (*work)(void *);
    void *argument;
} service;

static void wake(void)
{
    service.wake_count++;
    futex_wake(&service.wake_count, 1);
}

static bool tick_if_due(void)
{
    uint64_t now = order_clock_ns();
    if (now < service.next_tick_ns)
        return false;
    service.next_tick_ns = now + TICK_NS;
    service.duties.tick();
    return true;
}

static void prepare_thread(void *unused)
{
    (void)unused;
    SYS(prctl, PR_SET_NAME, "gpumemtrace");
    /* Otherwise the program could not unmount what it has left. */
    SYS(chdir, "/");
    SYS(umask, 077);
    service.duties.begin();
}

static int serve(void *unused)
{
    (void)unused;
    thread_hide();
    unsigned ticks = 0;
    for (uint32_t seen = service.wake_count; !service.should_stop; seen = service.wake_count) {
        if (service.has_call) {
            service.work(service.argument);
            service.has_call = false;
            futex_wake(&service.has_call, 1);
        }
        uint64_t longest_ns = inlet_serve();
        if (tick_if_due() && ++ticks % TICKS_PER_WATCH == 0)
            service.duties.watch();
        uint64_t now = order_clock_ns(), left_ns = service.next_tick_ns - now;
        if (now < service.next_tick_ns)
            futex_wait(&service.wake_count, seen, left_ns < longest_ns ? left_ns : longest_ns);
    }
    inlet_end_lease();
    return 0;
}

/* False if there is no thread, or a filter has killed it. */
static bool call_thread(void (*work)(void *), void *argument)
{
    if (!service.thread_id)
        return false;
    service.work = work;
    service.argument = argument;
    service.has_call = true;
    wake();
    while (service.has_call && service.thread_id)
        futex_wait(&service.has_call, true, TICK_NS);
    return !atomic_exchange(&service.has_call, false);
}

static void start_thread(void)
{
    size_t storage = thread_storage_bytes(&this_thread, &errno);
    if (!service.memory) {
        service.memory = pages_map(STACK_BYTES + storage, PAGES_WIPED);
        if (service.memory)
            SYS(mprotect, service.memory, page_bytes(), PROT_NONE);
    }
    if (service.memory) {
        char *stack_top = service.memory + STACK_BYTES;
        service.should_stop = false;
        /* The first call is posted before the thread exists, so that nothing comes ahead of it. */
        service.work = prepare_thread;
        service.has_call = true;
        clone_and_call(CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_SETTLS |
                           CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
                       stack_top, &service.thread_id, thread_storage_init(stack_top, storage),
                       serve, NULL);
        while (service.has_call && service.thread_id)
            futex_wait(&service.has_call, true, TICK_NS);
        service.has_call = false;
    }
    inlet_set_backlog_step(service.thread_id ? RING_SLOTS / 2 : THREADLESS_STEP);
}

static void stop_thread(void)
{
    uint32_t id = service.thread_id;
    if (!id)
        return;
    service.should_stop = true;
    wake();
    while (service.thread_id)
        SYS(futex, &service.thread_id, FUTEX_WAIT, id, NULL);
    /* The word is cleared a moment before the thread leaves, or longer under a tracer. */
    for (int tries = 0; tries < 10000 && SYS(tgkill, SYS(getpid), id, 0) == 0; tries++)
        SYS(nanosleep, &(struct timespec){.tv_nsec = 20000}, NULL);
}

/* Does the work on a program's thread, and takes back the signals that its writes raise. */
static void call_here(void (*work)(void *), void *argument)
{
    uint64_t before = 0, after = 0;
    SYS(rt_sigpending, &before, sizeof before);
    work(argument);
    SYS(rt_sigpending, &after, sizeof after);
    uint64_t raised = after & ~before & (1ull << (SIGPIPE - 1) | 1ull << (SIGXFSZ - 1));
    for (int count = __builtin_popcountll(raised); count; count--)
        SYS(rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
}

void service_init(struct service_duties duties)
{
    service = (typeof(service)){
        .duties = duties,
        .next_tick_ns = order_clock_ns() + TICK_NS,
    };
    uint64_t mask = lock_take_masked(&service.call_lock);
    start_thread();
    lock_release_masked(&service.call_lock, mask);
}

static void tick_as_work(void *unused)
{
    (void)unused;
    tick_if_due();
}

void service_on_backlog(void)
{
    if (service.thread_id)
        wake();
    else if (order_clock_ns() >= service.next_tick_ns)
        service_call(tick_as_work, NULL);
}

void service_call(void (*work)(void *), void *argument)
{
    uint64_t mask = lock_take_masked(&service.call_lock);
    if (!call_thread(work, argument))
        call_here(work, argument);
    lock_release_masked(&service.call_lock, mask);
}

void service_call_thread(void (*work)(void *), void *argument)
{
    uint64_t mask = lock_take_masked(&service.call_lock);
    call_thread(work, argument);
    lock_release_masked(&service.call_lock, mask);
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
    if (!--service.pauses)
        start_thread();
    lock_release_masked(&service.call_lock, mask);
}

bool service_has_thread(void)
{
    return service.thread_id;
}
