#include "report/view/comparison.h"

#include "report/view/blind_spots.h"
#include "report/view/spaces.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_OBSTACLES = 8 };

static void add_space(struct comparison *comparison, struct alignment *alignment, int side,
                      const struct space *space, const struct filters *filters)
{
    struct run *run = space->process->run;
    bool is_on_peak = filters->at.kind == MOMENT_PEAK && !filters->has_since;
    SCOPED struct reading reading = filters->scope || is_on_peak ? filters_read(filters, space)
                                                                 : space_read_held(space, filters);
    comparison->space = space;
    if (!reading.sites) {
        comparison->is_partial = true;
        return run_warn(
            run, "%s of %s is left out for some processes: %s", space->name, run->directory,
            filters_lack_log(filters, space, &reading) ? "the event log does not cover it"
                                                       : "they lack that moment");
    }
    changes_add(&comparison->changes, alignment, side, space, &reading);
    int64_t bytes = reading.bytes - reading_ignored_bytes(space, &reading);
    comparison->bytes[side] += bytes;
    comparison->ledgers[side]++;
    comparison->is_sampled |= space->is_sampled;
    comparison->may_be_stale |= process_may_be_stale(space->process);
    struct bounds held = filters->ignored.count && !filters->scope
                             ? space_bounds(space, filters, is_on_peak)
                             : (struct bounds){bytes, bytes};
    comparison->growth.low_bytes += side == AFTER ? held.low_bytes : -held.high_bytes;
    comparison->growth.high_bytes += side == AFTER ? held.high_bytes : -held.low_bytes;
}

static void compare_space(struct comparisons *comparisons, struct run runs[SIDES], const char *name,
                          const struct filters *filters)
{
    __attribute__((cleanup(alignment_deinit))) struct alignment alignment = {0};
    SCOPED ARRAY(const struct space *) spaces = { 0 };
    for (int side = 0; side < SIDES; side++) {
        run_for_each_process (process, &runs[side]) {
            array_for_each (space, &process->spaces) {
                if (strcmp(space->name, name) != 0)
                    continue;
                array_push(&spaces, space);
                alignment_add(&alignment, side, space);
            }
        }
    }
    alignment_finish(&alignment);

    struct filters moments[] = {*filters, *filters};
    moments[1].at = AT_END;
    bool is_asked = filters->has_at || filters->has_since || filters->scope;
    for (size_t i = 0; i < (is_asked ? 1 : COUNT_OF(moments)); i++) {
        struct comparison comparison = {.moment = filters->has_since || filters->scope
                                                      ? filters_until(filters)
                                                      : moments[i].at};
        array_for_each (space, &spaces)
            add_space(&comparison, &alignment, (int)((*space)->process->run - runs), *space,
                      &moments[i]);
        changes_finish(&comparison.changes, runs);
        array_push(&comparisons->all, comparison);
    }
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
    if (names.count && kind_is_of_host(kind) &&
        !(tracks_host(&runs[BEFORE]) && tracks_host(&runs[AFTER])))
        return run_warn(&runs[AFTER], "host memory is not compared, as one run did not track it");
    array_for_each (name, &names)
        compare_space(all, runs, *name, filters);
    all->spaces += names.count;
}

struct comparisons compare_runs(struct run runs[SIDES], const struct filters *filters)
{
    struct comparisons all = {0};
    for (size_t i = 0; i < KIND_COUNT; i++)
        compare_kind(&all, runs, kinds_by_interest[i], filters);
    return all;
}

void comparisons_deinit(struct comparisons *comparisons)
{
    array_for_each (comparison, &comparisons->all)
        free(comparison->changes.items);
    free(comparisons->all.items);
}

static bool is_fitted(const struct comparison *comparison, const struct budget *budget)
{
    const struct space *space = comparison->space;
    return space_pattern_matches(&budget->pattern, space->kind, space->device, space->pool);
}

bool comparison_exceeds(const struct comparison *comparison, const struct budget *budget)
{
    return is_fitted(comparison, budget) && !comparison->is_partial &&
           comparison->growth.low_bytes > budget->bytes;
}

static enum exit_status refuse(struct run *run, const struct budget *budget, const char *reason)
{
    run_warn(run, "cannot check %s growth in %s: %s", budget->space, run->directory, reason);
    return STATUS_ERROR;
}

static enum exit_status check_whole(struct run *run, const struct budget *budget)
{
    if (run->has_unreadable_capture || run->has_missing_updates)
        return refuse(run, budget, "not every capture is whole");
    int obstacles = 0;
    run_for_each_process (process, run) {
        const char *obstacle = budget_obstacle(budget, process);
        if (obstacle && obstacles++ < MAX_OBSTACLES)
            refuse(run, budget, phrase_of("%s: %s", process_phrase(process).text, obstacle).text);
        if (budget->pattern.kind == KIND_HOST)
            heap_blind_spots(process, INT64_MAX);
    }
    return obstacles ? STATUS_ERROR : STATUS_FINE;
}

enum exit_status judge_growth(const struct comparisons *comparisons, struct run runs[SIDES],
                              const struct budget *budget)
{
    enum exit_status status = check_whole(&runs[BEFORE], budget);
    status = check_whole(&runs[AFTER], budget) ?: status;
    bool is_measured = false;
    array_for_each (comparison, &comparisons->all) {
        if (!is_fitted(comparison, budget))
            continue;
        is_measured |= comparison->ledgers[AFTER] > 0;
        if (comparison_exceeds(comparison, budget))
            status = MAX(status, STATUS_OVER_BUDGET);
        else if (comparison->is_partial)
            status = refuse(&runs[AFTER], budget, "some processes are left out");
        else if (comparison->growth.high_bytes > budget->bytes)
            status = refuse(&runs[AFTER], budget,
                            "leaving out the ignored sites takes GPUMEMTRACE_EVENTS=all and "
                            "GPUMEMTRACE_HOST=exact");
    }
    return is_measured
               ? status
               : refuse(&runs[AFTER], budget, "that space was never seen, or is not compared");
}
