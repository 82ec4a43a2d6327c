#include "report/analysis/filters.h"

#include "report/analysis/ignore.h"
#include "report/analysis/opaque.h"
#include "report/analysis/pools.h"
#include "report/base/message.h"
#include "report/base/words.h"
#include "report/symbols/symbols.h"

#include <string.h>
#include <sys/param.h>

void filters_deinit(struct filters *filters)
{
    free(filters->load.pids.items);
    free(filters->load.ranks.items);
    free(filters->spaces.items);
    free((void *)filters->ignored.items);
    free((void *)filters->mine.items);
    free((void *)filters->wrappers.items);
    strings_deinit(&filters->strings);
}

static bool admits(const struct filters *filters, enum space_kind kind, int device,
                   const char *pool)
{
    array_for_each (pattern, &filters->spaces)
        if (space_pattern_matches(pattern, kind, device, pool))
            return true;
    return !filters->spaces.count;
}

bool filters_admit_space_name(const struct filters *filters, const char *name)
{
    struct space_pattern space;
    if (!filters->spaces.count || !space_pattern_parse(name, &space))
        return !filters->spaces.count;
    return admits(filters, space.kind, space.device, space.pool);
}

bool filters_admit_scope(const struct filters *filters, const struct process *process, int64_t id)
{
    return !filters->scope || process_selected_scope(process, id);
}

/* Once the scopes are selected. */
static void select_records(struct process *process, const struct filters *filters)
{
    array_for_each (device, &process->devices)
        device->is_selected = admits(filters, KIND_DEVICE, device->ordinal, NULL);
    array_for_each (oom, &process->ooms) {
        bool is_of_space =
            admits(filters, oom->kind, oom->device, oom->pool) ||
            (oom->kind == KIND_POOL && admits(filters, KIND_DEVICE, oom->device, NULL));
        oom->is_selected = is_of_space && filters_admit_scope(filters, process, oom->scope);
    }
    array_for_each (scope, &process->scopes)
        array_for_each (usage, &scope->usage)
            usage->is_selected = filters_admit_space_name(filters, usage->space);
}

static bool select_spaces(struct run *run, const struct filters *filters)
{
    bool has_any = false;
    run_for_each_process (process, run)
        array_for_each (space, &process->spaces)
            has_any |= space->is_selected =
                admits(filters, space->kind, space->device, space->pool);
    if (has_any || !filters->spaces.count)
        return true;
    run_warn(run, "no space fits --space; this run has: %s", run_space_names(run));
    return false;
}

static bool select_scopes(struct run *run, const char *wanted)
{
    bool has_any = false;
    run_for_each_process (process, run) {
        array_for_each (scope, &process->scopes) {
            has_any |= scope->is_selected = process_selected_scope(process, scope->parent) ||
                                            strcmp(scope->label, wanted) == 0 ||
                                            strcmp(scope->path, wanted) == 0;
        }
    }
    if (!has_any)
        run_warn(run, "this run has no scope with the label or path \"%s\"", wanted);
    return has_any;
}

static bool moment_exists(struct run *run, const struct filters *filters)
{
    bool has_oom = false;
    run_for_each_process (process, run)
        has_oom |= process_fatal_oom(process) != NULL;
    if (filters->at.kind == MOMENT_OOM && !has_oom)
        run_warn(run, "--at oom: this run has no out-of-memory that was not recovered");
    else if (filters->at.kind == MOMENT_TIME && filters->at.time_ns > run->last_ns)
        run_warn(run, "--at is past the run's end, at %s", time_words(run->last_ns).text);
    else if (filters->has_since && filters->since_ns > run->last_ns)
        run_warn(run, "--since is past the run's end, at %s", time_words(run->last_ns).text);
    else if (filters->has_since && filters->at.kind == MOMENT_TIME &&
             filters->since_ns > filters->at.time_ns)
        run_warn(run, "--since is later than --at");
    else
        return true;
    return false;
}

bool run_open(struct run *run, const char *path, const struct filters *filters)
{
    if (!run_load(run, path, &filters->load))
        return false;
    run->filters = filters;
    pools_add_notes(run);
    opaque_prepare(run);
    if (!select_spaces(run, filters) || (filters->scope && !select_scopes(run, filters->scope)) ||
        !moment_exists(run, filters))
        return false;
    run_for_each_process (process, run)
        select_records(process, filters);
    if (filters->ignored.count)
        ignore_sites(run, filters);
    return true;
}

void run_close(struct run *run)
{
    array_for_each (warning, &run->warnings)
        complain("%s", *warning);
    symbols_save(run);
    run_discard(run);
}

void run_discard(struct run *run)
{
    symbols_deinit(run);
    run_deinit(run);
}

size_t filters_rows(const struct filters *filters, size_t usual)
{
    return filters->top ? filters->top : usual;
}

int64_t filters_since_ns(const struct filters *filters, const struct run *run)
{
    int64_t until_ns = filters->at.kind == MOMENT_TIME ? filters->at.time_ns : run->last_ns;
    return filters->last_ns ? MAX(until_ns - filters->last_ns, 0) : filters->since_ns;
}

struct moment filters_until(const struct filters *filters)
{
    return filters->has_at ? filters->at : AT_END;
}

struct reading filters_read(const struct filters *filters, const struct space *space)
{
    int64_t since_ns = filters_since_ns(filters, space->process->run);
    if (filters->scope)
        return space_read_scopes(space, filters->has_since ? since_ns : INT64_MIN,
                                 filters_until(filters));
    return filters->has_since ? space_read_change(space, since_ns, filters_until(filters))
                              : space_read(space, filters->at);
}

bool filters_lack_log(const struct filters *filters, const struct space *space,
                      const struct reading *reading)
{
    return filters->scope && !reading->sites && space_moment_ns(space, filters->at) != UNKNOWN;
}

void filters_warn_of_unused(const struct filters *filters, const char *unused, const char *format,
                            struct run *run)
{
    const char *given[] = {filters->scope ? "scope" : NULL,
                           filters->top ? "top" : NULL,
                           filters->ignored.count ? "ignore" : NULL,
                           filters->has_at ? "at" : NULL,
                           filters->has_since ? filters->last_ns ? "last" : "since" : NULL,
                           filters->order ? "sort" : NULL,
                           filters->frames ? "frames" : NULL};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (given[i] && strstr(unused, given[i]))
            run_warn(run, "--%s has no effect on %s", given[i], format);
}

void filters_select_one_kind(const struct filters *filters, struct run *run)
{
    if (filters->spaces.count)
        return;
    enum space_kind kind = KIND_HOST;
    run_for_each_process (process, run)
        array_for_each (space, &process->spaces)
            if (space->kind == KIND_DEVICE && space_peak(space))
                kind = KIND_DEVICE;
    run_for_each_process (process, run)
        array_for_each (space, &process->spaces)
            space->is_selected = space->kind == kind;
}
