#include "report/commands/top/view.h"

#include "common/torch.h"
#include "report/analysis/growth.h"
#include "report/analysis/leader.h"
#include "report/symbols/symbols.h"

#include <string.h>
#include <sys/param.h>

/* Growth is read over the last 10 s; over half of a younger run; and over a sixteenth of a long
 * one, whose snapshots lie far apart. */
#define USUAL_GROWTH_NS INT64_C(10000000000)
enum { LONG_RUN_PARTS = 16 };

static const struct summary_style site_style = {.least_frames = 3, .columns = 100};

static struct gpu_use *gpu_use_of(struct view *view, const struct process *process,
                                  const struct device *device)
{
    array_for_each (gpu, &view->gpus)
        if (gpu->process->host == process->host && gpu->device->uuid == device->uuid &&
            (device->uuid || gpu->device->ordinal == device->ordinal))
            return gpu;
    return array_push(&view->gpus, {process, device, 0});
}

/* A process that has ended holds nothing, whatever it left unfreed. */
static void add_gpus(struct view *view, const struct process *process,
                     const struct filters *filters)
{
    array_for_each (device, &process->devices) {
        if (!filters_admit_device(filters, device->ordinal))
            continue;
        struct gpu_use *gpu = gpu_use_of(view, process, device);
        const struct space *space = process_find_space(process, KIND_DEVICE, device->ordinal, NULL);
        if (space && process->ended == ENDED_RUNNING)
            gpu->held_bytes += space->live.bytes;
    }
}

static void add_spaces(struct view *view, const struct process *process)
{
    static const enum space_kind order[] = {KIND_DEVICE, KIND_POOL, KIND_MANAGED,
                                            KIND_PINNED, KIND_HOST, KIND_MMAP};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        array_for_each (space, &process->spaces)
            if (space->kind == order[i] && space->is_selected)
                array_push(&view->spaces, space);
}

bool view_open(struct view *view, const char *path, const struct filters *filters)
{
    *view = (struct view){0};
    if (!run_open(&view->run, path, filters))
        return false;
    SCOPED struct standing standing = run_standing(&view->run);
    SCOPED struct table major = {0};
    array_for_each (process, &standing.major)
        *table_place_of(&major, (uintptr_t)*process) = (void *)*process;
    /* In order of start, so that rows keep their places. */
    run_for_each_process (process, &view->run) {
        view->is_running |= process->ended == ENDED_RUNNING;
        add_gpus(view, process, filters);
        if (*table_place_of(&major, (uintptr_t)process))
            add_spaces(view, process);
    }
    const struct space *best = NULL;
    array_for_each (place, &view->spaces) {
        const struct space *space = *place;
        bool is_fuller = best && space->kind == KIND_DEVICE && space_peak(space) > space_peak(best);
        bool has_its_tensors = best && best->kind == KIND_DEVICE && space->pool &&
                               space->device == best->device && !strcmp(space->pool, TORCH_POOL);
        if (space->process == standing.major.items[0] && (!best || is_fuller || has_its_tensors)) {
            best = space;
            view->chosen = place - view->spaces.items;
        }
    }
    return true;
}

void view_deinit(struct view *view)
{
    run_discard(&view->run);
    free(view->gpus.items);
    free((void *)view->spaces.items);
    free(view->largest.items);
    free(view->growing.items);
    free((void *)view->steady.items);
}

static void rank(struct ranking *ranking, const struct space *space, const struct reading *reading)
{
    ranking->count = 0;
    ranking_add(ranking, space, reading, site_style);
    ranking_finish(ranking);
}

static bool is_chosen(const struct space *space, const struct choice *choice)
{
    return choice->space && space->process->pid == choice->pid && space->device == choice->device &&
           strcmp(space->process->host, choice->host) == 0 &&
           strcmp(space->name, choice->space) == 0;
}

void view_follow(struct view *view, const struct choice *choice, const struct filters *filters)
{
    if (!view->spaces.count)
        return;
    array_for_each (space, &view->spaces)
        if (is_chosen(*space, choice))
            view->chosen = space - view->spaces.items;
    const struct space *space = view->spaces.items[view->chosen];
    const struct process *process = space->process;
    struct moment now = {.kind = MOMENT_END};
    SCOPED struct reading held = space_read(space, now);
    rank(&view->largest, space, &held);

    int64_t lasted_ns = process->last_ns - process->start_ns;
    int64_t stretch_ns = MIN(MAX(USUAL_GROWTH_NS, lasted_ns / LONG_RUN_PARTS), lasted_ns / 2);
    SCOPED struct reading change = space_read_change(
        space, filters->has_since ? filters->since_ns : process->last_ns - stretch_ns, now);
    rank(&view->growing, space, &change);
    while (view->growing.count && array_last(&view->growing).held.bytes < 0)
        view->growing.count--;
    view->growth_ns = process->last_ns - change.time_ns;
    SCOPED struct growths growths = space_growth(space);
    view->steady.count = 0;
    array_for_each (growth, &growths)
        array_push(&view->steady, stack_summary(&view->run, growth->site->stack, site_style));
    /* The next reading then need not open the program's files. */
    symbols_save(&view->run);
}

void view_choose(const struct view *view, int step, struct choice *choice)
{
    size_t place = view->chosen + step;
    if (place >= view->spaces.count)
        return;
    const struct space *space = view->spaces.items[place];
    choice_deinit(choice);
    *choice = (struct choice){space->process->pid, string_printf("%s", space->process->host),
                              string_printf("%s", space->name), space->device};
}

void choice_deinit(struct choice *choice)
{
    free(choice->host);
    free(choice->space);
}
