#include "report/commands/top/live.h"

#include "report/analysis/growth.h"
#include "report/symbols/symbols.h"
#include "report/view/standing.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* Growth is read over the last 10 s; over half of a younger run; and over a sixteenth of a long
 * one, whose snapshots lie far apart. */
#define USUAL_GROWTH_NS INT64_C(10000000000)
enum { LONG_RUN_PARTS = 16 };

bool live_view_open(struct live_view *view, const char *path, const struct filters *filters)
{
    *view = (struct live_view){0};
    if (!run_open(&view->run, path, filters))
        return false;
    SCOPED struct standing standing = run_standing(&view->run);
    view->findings = run_findings(&view->run);
    view->gpus = run_gpus(&view->run, false);
    view->hosts = run_hosts(&view->run);
    /* In order of start, so that rows keep their places. */
    run_for_each_process (process, &view->run) {
        view->is_running |= process->ended == ENDED_RUNNING;
        if (!standing_is_major(&standing, process))
            continue;
        SCOPED struct space_menu menu = process_space_menu(process, false);
        const struct space *leading = menu_leading_space(&menu, false);
        array_for_each (space, &menu) {
            if (*space == leading && process == standing.major.items[0])
                view->chosen = view->spaces.count;
            array_push(&view->spaces, *space);
        }
    }
    return true;
}

void live_view_deinit(struct live_view *view)
{
    run_discard(&view->run);
    free(view->findings.items);
    free(view->gpus.items);
    hosts_deinit(&view->hosts);
    free((void *)view->spaces.items);
    free(view->largest.items);
    free(view->growing.items);
}

static void list_gains(struct live_view *view, const struct space *space,
                       const struct reading *change)
{
    SCOPED struct ranking changes = reading_rows(space, change);
    SCOPED struct growths growths = space_growth(space);
    SCOPED struct table steady = {0};
    array_for_each (growth, &growths)
        table_add(&steady, (uintptr_t)growth->site->stack);
    view->growth_ns = space->process->last_ns - change->time_ns;
    view->growing.count = 0;
    array_for_each (row, &changes) {
        int64_t bytes = row->held.bytes;
        int64_t rate =
            view->growth_ns > 0 ? bytes_per_second(MAX(bytes, 0), view->growth_ns) : UNKNOWN;
        if (bytes > 0)
            array_push(&view->growing, {row->summary, bytes, rate,
                                        *table_place_of(&steady, (uintptr_t)row->stack)});
    }
}

static struct phrase lasting_name(const struct space *space)
{
    return phrase_of("%" PRId64 " %d %s %s", space->process->pid, space->device,
                     space->process->host, space->name);
}

void live_view_follow(struct live_view *view, const struct phrase *choice,
                      const struct filters *filters)
{
    if (!view->spaces.count)
        return;
    array_for_each (space, &view->spaces)
        if (strcmp(lasting_name(*space).text, choice->text) == 0)
            view->chosen = space - view->spaces.items;
    const struct space *space = view->spaces.items[view->chosen];
    const struct process *process = space->process;
    SCOPED struct reading held =
        filters->order == BY_HELD ? space_read(space, AT_END) : space_read_totals(space);
    free(view->largest.items);
    view->largest = reading_rows(space, &held);
    ranking_order(&view->largest, filters->order);

    int64_t lasted_ns = process->last_ns - process->start_ns;
    int64_t stretch_ns = MIN(MAX(USUAL_GROWTH_NS, lasted_ns / LONG_RUN_PARTS), lasted_ns / 2);
    SCOPED struct reading change = space_read_change(
        space,
        filters->has_since ? filters_since_ns(filters, &view->run) : process->last_ns - stretch_ns,
        AT_END);
    list_gains(view, space, &change);
    /* The next reading then need not open the program's files. */
    symbols_save(&view->run);
}

void live_view_choose(const struct live_view *view, int step, struct phrase *choice)
{
    size_t place = view->chosen + step;
    if (place < view->spaces.count)
        *choice = lasting_name(view->spaces.items[place]);
}
