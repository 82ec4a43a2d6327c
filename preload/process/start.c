/* The first hook may fire before our constructor, from inside setenv, on_exit or the loader. So
 * starting calls nothing of libc that keeps state, and the constructor does the rest. */
#include "preload/process/start.h"

#include "collector/base/lock.h"
#include "collector/base/pages.h"
#include "preload/host/host.h"
#include "preload/loader/symbols.h"
#include "preload/process/describe.h"
#include "preload/process/environment.h"
#include "preload/process/exit_report.h"
#include "preload/process/finish.h"
#include "preload/process/process.h"
#include "preload/process/recorder.h"
#include "preload/process/service.h"
#include "preload/process/standard_error.h"
#include "preload/process/thread_count.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum stage { STAGE_NEW, STAGE_STARTING, STAGE_STARTED };

struct settings settings;
struct run run;

/* The kernel zeroes this page in a forked child, so that even a fork that runs no handlers, or a
 * handler that runs before ours, finds the profiler not started. */
static _Alignas(PAGE_BYTES) union {
    struct {
        _Atomic uint32_t stage;
        int pid;
        bool is_root;
        atomic_bool has_thread;
    };
    char page[PAGE_BYTES];
} life;

static bool image_is_known, run_is_new, uses_cycles;
static char messages_storage[3 * PATH_MAX];

extern void *__libc_stack_end;

/* The kernel put the argument count, the arguments and the environment at the top of the stack. */
static char *const *first_arguments(void)
{
    return (char *const *)__libc_stack_end + 1;
}

char *const *process_first_environment(void)
{
    return first_arguments() + *(const long *)__libc_stack_end + 1;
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

static void start_image(char *const *environment, struct text *messages)
{
    SYS(madvise, &life, sizeof life, MADV_WIPEONFORK);
    settings_read(environment, &settings, messages);
    run_is_new = !run_inherit(environment, &settings, &run);
    if (run_is_new)
        run_create(environment, &settings, first_arguments()[0] ?: "", &run, messages);
    if (!run_is_new || run.is_quiet)
        messages->length = 0;
    /* An unbounded log is emptied only by writing it. */
    if (!run.directory[0])
        settings.events = EVENTS_RECENT;
    uses_cycles = order_cycles_are_sound();
    describe_image(first_arguments());
    host_init();
    stack_init(&settings);
}

static void begin_thread(void)
{
    standard_error_isolate(life.is_root);
}

static void watch(void)
{
    standard_error_review();
    finish_if_last_thread();
}

static void start(void)
{
    char *const *environment = environ ?: process_first_environment();
    struct text messages = text_in(messages_storage, sizeof messages_storage);
    bool is_fork = image_is_known;
    if (is_fork) {
        fork_generation++;
        threads_forget();
        host_restart();
    } else {
        start_image(environment, &messages);
        image_is_known = true;
    }
    struct process_identity identity = run_own_identity();
    life.pid = identity.pid;
    life.is_root = !is_fork && run_is_root(&run, identity);
    if (life.is_root)
        exit_report_init();

    order_init(uses_cycles, symbol_first(ARCH_VDSO_CLOCK).address);
    inlet_init(&settings, service_on_backlog);
    recorder_init(describe_process(environment, identity, life.is_root, is_fork));
    standard_error_init();
    service_init((struct service_duties){begin_thread, recorder_tick, watch});
    recorder_begin(&messages);
}

bool process_start(void)
{
    if (must_stay_out())
        return false;
    uint32_t stage = STAGE_NEW;
    if (atomic_compare_exchange_strong(&life.stage, &stage, STAGE_STARTING)) {
        uint64_t mask = system_block_signals();
        int saved_errno = errno;
        start();
        errno = saved_errno;
        life.stage = STAGE_STARTED;
        futex_wake(&life.stage, INT_MAX);
        system_restore_signals(mask);
    }
    while (life.stage != STAGE_STARTED)
        futex_wait(&life.stage, STAGE_STARTING, 0);
    return life.pid == SYS(getpid);
}

void process_adopt(void)
{
    if (!atomic_exchange(&life.has_thread, true))
        host_note_blind_spots();
}

bool process_is_ours(void)
{
    if (life.stage == STAGE_NEW) {
        struct thread *thread = thread_enter();
        if (thread)
            thread_leave(thread);
    }
    return life.stage == STAGE_STARTED && life.pid == SYS(getpid);
}

bool process_is_root(void)
{
    return life.is_root;
}

static void export_run(void)
{
    static char storage[RUN_VARIABLE_BYTES];
    struct text variable = text_in(storage, sizeof storage);
    run_export(&run, &settings, &variable);
    environment_put(variable.bytes);
}

static void after_fork_in_child(void)
{
    /* Another handler's allocation may have started it already. */
    if (life.pid != SYS(getpid) || life.stage != STAGE_STARTED) {
        life.stage = STAGE_NEW;
        life.has_thread = false;
        thread_forget_own();
    }
    process_is_ours();
}

__attribute__((constructor)) static void construct(void)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return;
    int saved_errno = errno;
    if (run_is_new)
        export_run();
    pthread_atfork(NULL, thread_count_after_fork, after_fork_in_child);
    finish_install();
    stack_init_late();
    errno = saved_errno;
    thread_leave(thread);
}
