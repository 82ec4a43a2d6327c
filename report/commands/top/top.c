/* gpumemtrace top */
#include "report/commands/commands.h"

#include "common/system.h"
#include "report/base/message.h"
#include "report/commands/options.h"
#include "report/commands/top/screen.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    REFRESH_MS = 1000,
    /* A large run is read less often, so that `top` takes at most a fifth of a core from the job.
     */
    REST_PER_WORK = 4,
    PRINTED_ROWS = 40,
    PRINTED_COLUMNS = 120,
};

static const struct usage usage = {
    .synopsis = "top [FILTER...] RUN",
    .job = "Shows a running job's memory, once a second. Without a terminal it prints once.",
    .runs = 1,
};

struct watch {
    const char *path;
    const struct filters *filters;
    struct live_view *view;
    struct phrase choice;
    char *trouble;
    struct timespec modified; /* the run directory, when it was last read */
};

static int64_t now_ms(void)
{
    return (int64_t)(system_clock_ns(CLOCK_MONOTONIC) / 1000000);
}

static void discard(struct live_view *view)
{
    live_view_deinit(view);
    free(view);
}

/* A job that has ended changes only by getting a new capture. */
static bool may_have_changed(struct watch *watch)
{
    struct stat status = {0};
    stat(watch->path, &status);
    bool is_modified = status.st_mtim.tv_sec != watch->modified.tv_sec ||
                       status.st_mtim.tv_nsec != watch->modified.tv_nsec;
    watch->modified = status.st_mtim;
    return is_modified || watch->view->is_running;
}

/* The last good view stays if the run can no longer be read. */
static void refresh(struct watch *watch)
{
    struct live_view *view = allocate(1, sizeof *view);
    free(watch->trouble);
    watch->trouble = NULL;
    if (!live_view_open(view, watch->path, watch->filters)) {
        watch->trouble = string_printf("%s", array_last(&view->run.warnings));
        discard(view);
        return;
    }
    live_view_follow(view, &watch->choice, watch->filters);
    discard(watch->view);
    watch->view = view;
}

static char *render(const struct watch *watch, struct terminal_size size, bool is_live)
{
    return screen_render(watch->view,
                         (struct screen_style){size, stream_takes_colour(stdout), is_live,
                                               watch->filters->top, watch->trouble});
}

static void watch_live(struct watch *watch, struct terminal *terminal)
{
    int64_t due_ms = now_ms() + REFRESH_MS;
    for (enum input input = INPUT_REDRAW; input != INPUT_QUIT;) {
        if (input == INPUT_UP || input == INPUT_DOWN) {
            live_view_choose(watch->view, input == INPUT_UP ? -1 : 1, &watch->choice);
            live_view_follow(watch->view, &watch->choice, watch->filters);
        }
        int64_t start_ms = now_ms();
        if (start_ms >= due_ms) {
            if (may_have_changed(watch))
                refresh(watch);
            int64_t work_ms = now_ms() - start_ms;
            due_ms = start_ms + MAX(REFRESH_MS, (1 + REST_PER_WORK) * work_ms);
        }
        SCOPED char *lines = render(watch, terminal_size(), true);
        terminal_paint(lines);
        input = terminal_wait(terminal, (int)MAX(due_ms - now_ms(), 0));
    }
}

static bool show(struct watch *watch)
{
    live_view_follow(watch->view, &watch->choice, watch->filters);
    progress_disable();
    struct terminal terminal;
    if (terminal_open(&terminal)) {
        watch_live(watch, &terminal);
        terminal_close(&terminal);
        return true;
    }
    struct terminal_size size = {PRINTED_ROWS + 2 * MIN(watch->filters->top, INT32_MAX),
                                 PRINTED_COLUMNS};
    SCOPED char *lines = render(watch, size, false);
    if (fputs(lines, stdout) >= 0 && fflush(stdout) == 0)
        return true;
    run_warn(&watch->view->run, "cannot write the view: %s", strerror(errno));
    return false;
}

int command_top(int argc, char **argv)
{
    __attribute__((cleanup(filters_deinit))) struct filters filters = {0};
    struct watch watch = {*options_read(argc, argv, &usage, NULL, &filters), .filters = &filters};
    if (filters.has_at || filters.scope) {
        complain("top shows the present, in every scope; for %s, use gpumemtrace report",
                 filters.has_at ? "--at" : "--scope");
        return STATUS_ERROR;
    }
    watch.view = allocate(1, sizeof *watch.view);
    bool is_fine = live_view_open(watch.view, watch.path, &filters) && show(&watch) &&
                   !watch.view->run.has_unreadable_capture;
    array_for_each (warning, &watch.view->run.warnings)
        complain("%s", *warning);
    discard(watch.view);
    free(watch.trouble);
    return is_fine ? STATUS_FINE : STATUS_ERROR;
}
