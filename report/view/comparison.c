#include "report/view/comparison.h"

#include "report/view/spaces.h"

#include <string.h>

enum { USUAL_SITES = 8 };

/* BEFORE comes first, and counts against the other. */
static void add_side(struct comparison *comparison, struct ranking *changes, struct run runs[SIDES],
                     int side, const struct filters *filters)
{
    struct summary_style style = TABLE_STYLE;
    style.is_portable = true;
    struct run *run = &runs[side];
    const char *name = comparison->space;
    run_for_each_process (process, run) {
        array_for_each (space, &process->spaces) {
            if (strcmp(space->name, name) != 0)
                continue;
            SCOPED struct reading reading = filters_read(filters, space);
            if (!reading.sites) {
                run_warn(run, "%s of %s is left out for some processes: %s", name, run->directory,
                         filters_lack_log(filters, space, &reading)
                             ? "the event log does not cover it"
                             : "they lack that moment");
                continue;
            }
            ranking_add(changes, space, &reading, style);
            comparison->bytes[side] += reading.bytes - reading_ignored_bytes(space, &reading);
            comparison->ledgers[side]++;
            comparison->is_sampled |= space->is_sampled;
        }
    }
    for (size_t i = 0; side == BEFORE && i < changes->count; i++) {
        struct ranked *row = &changes->items[i];
        row->summary = intern(&runs[AFTER].strings, row->summary);
        row->held = (struct holding){-row->held.bytes,
                                     row->held.blocks == UNKNOWN ? UNKNOWN : -row->held.blocks};
    }
}

static void compare_space(struct comparisons *all, struct run runs[SIDES], const char *name,
                          const struct filters *filters)
{
    struct comparison comparison = {.space = name, .moment = filters->at};
    SCOPED struct ranking changes = {0};
    for (int side = 0; side < SIDES; side++)
        add_side(&comparison, &changes, runs, side, filters);
    if (!comparison.bytes[BEFORE] && !comparison.bytes[AFTER])
        return;
    ranking_finish(&changes);
    comparison.changes =
        ranking_table(&runs[AFTER], &changes, TABLE_OF_CHANGES, 0, filters, USUAL_SITES);
    array_push(&all->tables, comparison);
}

static bool tracks_host(const struct run *run)
{
    run_for_each_process (process, run)
        if (process->host_mode == HOST_OFF)
            return false;
    return true;
}

static void compare_kind(struct comparisons *all, struct run runs[SIDES], enum space_kind kind,
                         const struct filters *filters)
{
    SCOPED struct table seen = {0};
    SCOPED ARRAY(const char *) names = { 0 };
    for (int side = 0; side < SIDES; side++) {
        run_for_each_process (process, &runs[side]) {
            array_for_each (space, &process->spaces) {
                const char *name = intern(&runs[AFTER].strings, space->name);
                if (table_add(&seen, (uintptr_t)name) && space->kind == kind &&
                    filters_admit_space_name(filters, name))
                    array_push(&names, name);
            }
        }
    }
    if (names.count && (kind == KIND_HOST || kind == KIND_MMAP) &&
        !(tracks_host(&runs[BEFORE]) && tracks_host(&runs[AFTER])))
        return run_warn(&runs[AFTER], "host memory is not compared, as one run did not track it");
    struct filters at_end = *filters;
    at_end.at = AT_END;
    array_for_each (name, &names) {
        compare_space(all, runs, *name, filters);
        if (!filters->has_at && !filters->has_since && !filters->scope)
            compare_space(all, runs, *name, &at_end);
    }
    all->spaces += names.count;
}

struct comparisons compare_runs(struct run runs[SIDES], const struct filters *filters)
{
    struct comparisons all = {0};
    for (size_t i = 0; i < KIND_COUNT; i++)
        compare_kind(&all, runs, kinds_by_interest[i], filters);
    return all;
}
