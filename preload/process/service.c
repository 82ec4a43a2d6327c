#include "preload/process/service.h"

#include "collector/base/lock.h"
#include "collector/base/pages.h"
#include "preload/process/clone.h"
#include "preload/thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum { TICK_NS = 125000000, STACK_BYTES = 256 << 10, THREADLESS_STEP = 64 };
enum { STDERR = 2 };

static struct {
    void (*tick)(void);
    bool keep_stderr;
    uint64_t stderr_device, stderr_inode;
    char *memory; /* a guard page, the stack, thread-local storage, and a page above the pointer */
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

static void tick_if_due(void)
{
    uint64_t now = order_clock_ns();
    if (now < service.next_tick_ns)
        return;
    service.next_tick_ns = now + TICK_NS;
    service.tick();
}

/* The copies that the thread was born with would keep the program's pipes and locks open. */
static void close_inherited(void *unused)
{
    (void)unused;
    SYS(prctl, PR_SET_NAME, "gpumemtrace");
    for (int descriptor = 0; descriptor <= STDERR; descriptor++)
        if (descriptor != STDERR || !service.keep_stderr)
            SYS(close, descriptor);
    if (SYS(close_range, STDERR + 1, ~0u, 0) == 0)
        return;
    char status[1024];
    system_read_file("/proc/thread-self/status", status, sizeof status);
    const char *digit = strstr(status, "FDSize:\t");
    int count = digit ? 0 : 65536;
    for (digit = digit ? digit + strlen("FDSize:\t") : "\n"; *digit >= '0'; digit++)
        count = count * 10 + (*digit - '0');
    for (int descriptor = STDERR + 1; descriptor < count; descriptor++)
        SYS(close, descriptor);
}

static int serve(void *unused)
{
    (void)unused;
    thread_hide();
    for (uint32_t seen = service.wake_count; !service.should_stop; seen = service.wake_count) {
        if (service.has_call) {
            service.work(service.argument);
            service.has_call = false;
            futex_wake(&service.has_call, 1);
        } else {
            inlet_drain(NULL, NULL);
        }
        tick_if_due();
        uint64_t now = order_clock_ns();
        if (now < service.next_tick_ns)
            futex_wait(&service.wake_count, seen, service.next_tick_ns - now);
    }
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
    size_t ours = thread_local_depth(&this_thread), libcs = thread_local_depth(&errno);
    size_t storage = ((ours > libcs ? ours : libcs) + 16 * PAGE_BYTES) & -(size_t)PAGE_BYTES;
    if (!service.memory) {
        service.memory = pages_map(STACK_BYTES + storage + PAGE_BYTES, PAGES_WIPED);
        if (service.memory)
            SYS(mprotect, service.memory, PAGE_BYTES, PROT_NONE);
    }
    if (service.memory) {
        char *stack_top = service.memory + STACK_BYTES;
        thread_pointer_init(stack_top + storage);
        service.should_stop = false;
        /* The first call is posted before the thread exists, so that nothing comes ahead of it. */
        service.work = close_inherited;
        service.has_call = true;
        clone_and_call(CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                           CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
                       stack_top, &service.thread_id, stack_top + storage, serve, NULL);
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
    /* The word is cleared a moment before the thread leaves the process. A tracer can delay that.
     */
    for (int tries = 0; tries < 10000 && SYS(tgkill, SYS(getpid), id, 0) == 0; tries++)
        SYS(nanosleep, &(struct timespec){.tv_nsec = 20000}, NULL);
}

/* Does the work on one of the program's threads, and takes back the signals that its writes raise.
 */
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

static uint64_t begin_exclusive(void)
{
    uint64_t mask = system_block_signals();
    lock_take(&service.call_lock);
    return mask;
}

static void end_exclusive(uint64_t mask)
{
    lock_release(&service.call_lock);
    system_restore_signals(mask);
}

void service_init(void (*tick)(void), bool keep_stderr)
{
    struct stat status = {0};
    SYS(fstat, STDERR, &status);
    service = (typeof(service)){
        .tick = tick,
        .keep_stderr = keep_stderr,
        .stderr_device = status.st_dev,
        .stderr_inode = status.st_ino,
        .next_tick_ns = order_clock_ns() + TICK_NS,
    };
    uint64_t mask = begin_exclusive();
    start_thread();
    end_exclusive(mask);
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
    uint64_t mask = begin_exclusive();
    if (!call_thread(work, argument))
        call_here(work, argument);
    end_exclusive(mask);
}

void service_call_here(void (*work)(void *), void *argument)
{
    uint64_t mask = system_block_signals();
    call_here(work, argument);
    system_restore_signals(mask);
}

void service_pause(void)
{
    uint64_t mask = begin_exclusive();
    if (!service.pauses++)
        stop_thread();
    end_exclusive(mask);
}

void service_resume(void)
{
    uint64_t mask = begin_exclusive();
    if (!--service.pauses)
        start_thread();
    end_exclusive(mask);
}

int service_stderr(void)
{
    struct stat status = {0};
    bool is_same = SYS(fstat, STDERR, &status) == 0 && status.st_dev == service.stderr_device &&
                   status.st_ino == service.stderr_inode;
    return is_same ? STDERR : -1;
}
