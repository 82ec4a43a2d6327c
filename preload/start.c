/* Wires the library together, in a new image and in each forked child.
 *
 * The first hook may fire before our constructor, from inside setenv, on_exit or the loader. So
 * starting calls nothing of libc that keeps state, and the constructor does the rest. */
#include "collector/inlet/control.h"
#include "preload/host/allocator.h"
#include "preload/loader/symbols.h"
#include "preload/pools/bypass.h"
#include "preload/process/bequest.h"
#include "preload/process/finish.h"
#include "preload/process/thread_count.h"
#include "preload/runtime/describe.h"
#include "preload/runtime/dismissal.h"
#include "preload/runtime/environment.h"
#include "preload/runtime/exit_report.h"
#include "preload/runtime/give_back.h"
#include "preload/runtime/life.h"
#include "preload/runtime/notes.h"
#include "preload/runtime/recorder.h"
#include "preload/runtime/service.h"
#include "preload/runtime/standard_error.h"
#include "preload/runtime/thread.h"
#include "preload/stack/budget.h"
#include "preload/stack/python/cells.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static bool run_is_new, uses_cycles;

static void start_image(char *const *environment, struct text *messages)
{
    settings_read(environment, &settings, messages);
    run_is_new = !run_inherit(environment, &settings, &run);
    if (run_is_new)
        run_create(environment, &settings, process_first_arguments()[0] ?: "", &run, messages);
    if (!run_is_new || run.is_quiet)
        messages->length = 0;
    /* An unbounded log is emptied only by writing it. */
    if (!run.directory[0])
        settings.events = EVENTS_RECENT;
    uses_cycles = order_cycles_are_sound();
    describe_image(process_first_arguments());
    host_init();
    stack_init(&settings, process_note);
    cells_init(process_number_cell);
}

static void begin_thread(void)
{
    standard_error_isolate(recorder_process()->is_root);
}

static void watch(void)
{
    standard_error_review();
    finish_if_last_thread();
}

static void start(bool is_fork)
{
    static char messages_storage[3 * PATH_MAX];
    struct text messages = text_in(messages_storage, sizeof messages_storage);
    char *const *environment = environ ?: process_first_environment();
    int parents_failure = inlet_flags.failure;
    give_back_init();
    if (is_fork) {
        sampler_restart();
        stack_budget_init(&settings);
    } else {
        start_image(environment, &messages);
    }

    order_init(uses_cycles, symbol_first(ARCH_VDSO_CLOCK).address);
    collector_start(&settings, service_on_backlog);
    recorder_init(describe_process(environment, is_fork));
    exit_report_init(recorder_process()->is_root);
    standard_error_init();
    service_init((struct service_duties){begin_thread, recorder_tick, watch,
                                         recorder_process()->is_root ? NULL : dismissal_answer});
    recorder_begin(messages);
    /* The parent's stacks may be gone, so all that the child records is that it does not. */
    if (parents_failure)
        recorder_give_up(parents_failure);
}

static const struct wiring steps WIRING = {start, host_note_blind_spots};

static void export_run(void)
{
    static char storage[RUN_VARIABLE_BYTES];
    struct text variable = text_in(storage, sizeof storage);
    run_export(&run, &settings, &variable);
    environment_put(variable.bytes);
}

__attribute__((constructor)) static void construct(void)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return;
    int saved_errno = errno;
    if (run_is_new)
        export_run();
    if (settings.pools == POOLS_BYPASS)
        bypass_pools();
    pthread_atfork(bequest_prepare, bequest_drop, bequest_accept);
    pthread_atfork(NULL, thread_count_after_fork, process_notice_fork);
    finish_install();
    stack_init_late();
    errno = saved_errno;
    thread_leave(thread);
}
