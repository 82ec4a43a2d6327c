#include "report/view/budget.h"

#include "common/invariant.h"
#include "common/units.h"
#include "report/analysis/pools.h"
#include "report/analysis/stack_quality.h"
#include "report/model/events.h"
#include "report/model/family.h"
#include "report/view/blind_spots.h"
#include "report/view/resident.h"
#include "report/view/standing.h"

#include <string.h>
#include <sys/param.h>

/* Below this many samples, an estimate says little about a budget. */
enum { LEAST_SAMPLES = 16 };
enum { USUAL_SITES = 5, MAX_FINDINGS = 8 };

bool budget_parse(const char *text, struct strings *strings, struct budget *budget)
{
    const char *equals = strrchr(text, '=');
    const char *space = budget->space = intern_bytes(strings, text, equals ? equals - text : 0);
    budget->is_on_footprint = strcmp(space, "gpu") == 0 || starts_with(space, "gpu:");
    if (budget->is_on_footprint)
        space = intern(strings, phrase_of("device%s", space + strlen("gpu")).text);
    budget->is_on_resident = word_is(word_trim(space, strlen(space)), "resident");
    return equals && (budget->is_on_resident || space_pattern_parse(space, &budget->pattern)) &&
           parse_size(equals + 1, (uint64_t *)&budget->bytes);
}

/* The sites that a budget is held against. --ignore might match the frames that a stack lacks, so
 * the figure lies between those of the two selections. */
enum selection { SURE_SITES, POSSIBLE_SITES };

static bool is_counted(const struct site *site, enum selection selection)
{
    return !site->is_ignored && (selection == POSSIBLE_SITES || !site_sums_callers(site));
}

struct level {
    enum selection selection;
    int64_t bytes, peak_bytes;
};

static void follow_level(const struct event *event, void *context)
{
    struct level *level = context;
    level->bytes += is_counted(event->site, level->selection) ? event_change(event) : 0;
    level->peak_bytes = MAX(level->peak_bytes, level->bytes);
}

/* The highest level of the counted sites. An ignored site may have been the larger part of the
 * peak, and the others may have been higher at another time; taking it off the peak would give only
 * a lower bound. */
static struct bounds space_peak_bounds(const struct space *space, enum selection selection)
{
    int64_t at_peak = 0, live = 0, total = 0;
    bool has_ignored = false;
    array_for_each (site, &space->sites) {
        has_ignored |= !is_counted(site, selection);
        if (!is_counted(site, selection))
            continue;
        at_peak += site->at_peak.bytes;
        live += site->live.bytes;
        total += site->total_bytes;
    }
    struct level level = {.selection = selection};
    if (has_ignored && events_replay(space, follow_level, &level))
        return (struct bounds){level.peak_bytes, level.peak_bytes};
    int64_t low = MAX(at_peak, live);
    return (struct bounds){low, MAX(low, MIN(total, space_peak(space)))};
}

static bool has_reset_after(const struct process *process, int64_t time_ns)
{
    array_for_each (context, &process->contexts)
        if (context->destroyed_ns > time_ns)
            return true;
    return false;
}

struct reading space_read_held(const struct space *space, const struct filters *filters)
{
    struct moment until = filters_until(filters);
    if (!filters->has_since)
        return until.kind == MOMENT_END ? space_read_unfreed(space) : space_read(space, until);
    struct reading growth = filters_read(filters, space);
    if (until.kind == MOMENT_END && has_reset_after(space->process, growth.time_ns))
        reading_undo_resets(space, &growth);
    return growth;
}

static struct bounds space_live_bounds(const struct space *space, const struct filters *filters,
                                       enum selection selection)
{
    SCOPED struct reading reading = space_read_held(space, filters);
    if (!reading.sites)
        return (struct bounds){0, INT64_MAX};
    int64_t bytes = reading.bytes;
    for (size_t i = 0; i < space->sites.count; i++)
        bytes -= is_counted(&space->sites.items[i], selection) ? 0 : reading.sites[i].bytes;
    return (struct bounds){bytes, bytes};
}

static struct bounds selection_bounds(const struct space *space, const struct filters *filters,
                                      bool is_on_peak, enum selection selection)
{
    return is_on_peak ? space_peak_bounds(space, selection)
                      : space_live_bounds(space, filters, selection);
}

/* Widens the bounds of the possible sites to those of the sure ones. */
static struct bounds add_doubt(const struct space *space, const struct filters *filters,
                               bool is_on_peak, struct bounds possible)
{
    if (!filters->ignored.count)
        return possible;
    struct bounds sure = selection_bounds(space, filters, is_on_peak, SURE_SITES);
    return (struct bounds){MIN(sure.low_bytes, possible.low_bytes),
                           MAX(sure.high_bytes, possible.high_bytes)};
}

struct bounds space_bounds(const struct space *space, const struct filters *filters,
                           bool is_on_peak)
{
    return add_doubt(space, filters, is_on_peak,
                     selection_bounds(space, filters, is_on_peak, POSSIBLE_SITES));
}

const char *budget_obstacle(const struct budget *budget, const struct process *process)
{
    bool is_host = budget->pattern.kind == KIND_HOST;
    if (process->ended == ENDED_RUNNING)
        return "it is still running";
    if (process->has_failed)
        return "its tracking stopped early";
    const struct oom *oom = process_deadly_oom(process);
    if (oom) {
        struct phrase reason =
            phrase_of("it ran out of memory (%s), and the run failed before its work was done",
                      oom_phrase(oom).text);
        return intern(&process->run->strings, reason.text);
    }
    if (process->ended == ENDED_KILLED && !process_was_dismissed(process))
        return process->is_complete ? "it was killed"
                                    : "it was killed, or its capture is cut short, so its figures "
                                      "are " POSSIBLY_STALE;
    if (!process->is_complete)
        return "its capture is incomplete";
    if (budget->is_on_resident)
        return process->resident.peak.bytes ? NULL : "its resident memory is not on record";
    if (process->unmeasured_kinds & 1U << budget->pattern.kind)
        return "some of that memory went unobserved; its report's notes say why";
    if (kind_is_of_host(budget->pattern.kind) && process->host_mode == HOST_OFF)
        return "host memory was not tracked";
    if (is_host && process->host_mode == HOST_SAMPLED &&
        budget->bytes / LEAST_SAMPLES < process->sample_bytes)
        return "the budget is too small for sampled figures";
    return NULL;
}

struct phrase audited_phrase(const struct audit *audit, const char *space)
{
    const struct filters *filters = audit->filters;
    const char *figure = audit->budget->is_on_peak ? "peak"
                         : filters->scope          ? "net change"
                         : filters->has_since      ? "growth"
                                                   : "still held";
    return phrase_of("%s %s%s", space, figure, scope_phrase(filters->scope).text);
}

/* False once there have been too many of that status to tell. */
static bool add_finding(struct audit *audit, enum exit_status status)
{
    audit->status = MAX(audit->status, status);
    bool is_told = ++audit->findings[status] <= MAX_FINDINGS;
    audit->untold += !is_told;
    return is_told;
}

static void report_unmeasured(struct audit *audit, const struct process *process,
                              const char *reason)
{
    if (add_finding(audit, STATUS_ERROR))
        run_warn(process->run, "cannot check %s in %s (%s): %s",
                 audited_phrase(audit, audit->budget->space).text, command_phrase(process, 30).text,
                 process_phrase(process).text, reason);
}

/* The line at which a cache grew is whichever asked next, and says nothing of what filled it. */
static void find_pool(struct breach *breach)
{
    const struct space *space = breach->space, *pool = largest_pool_in(space);
    array_for_each (site, &space->sites)
        if (pool && !site->is_ignored && site_pool(space, site) == pool)
            breach->segment_bytes += site->at_peak.bytes;
    breach->pool = breach->segment_bytes > space_peak(space) / 2 ? pool : NULL;
}

static void find_culprits(const struct audit *audit, struct breach *breach)
{
    const struct filters *filters = audit->filters;
    bool is_on_peak = audit->budget->is_on_peak;
    if (is_on_peak && !filters->scope)
        find_pool(breach);
    const struct space *space = breach->pool ?: breach->space;
    SCOPED struct reading reading = filters->scope ? filters_read(filters, space)
                                    : is_on_peak   ? space_read_mark(space, MARK_PEAK)
                                                   : space_read_held(space, filters);
    enum table_form form = !is_on_peak && filters->has_since ? TABLE_OF_CHANGES : TABLE_OF_LEVELS;
    breach->sites = reading_table(space, &reading, form, filters, USUAL_SITES);
    breach->is_of_scope = filters->scope && reading.sites;
    if (!is_on_peak && !filters->scope && filters_until(filters).kind == MOMENT_END)
        array_for_each (site, &space->sites)
            breach->is_of_reset |= site->at_reset.bytes && !site->is_ignored;
}

/* Keeps the breach if it is one. `doubt` is what to say if the budget lies between the bounds. */
static void judge_figure(struct audit *audit, struct breach breach, const char *doubt)
{
    struct bounds figure = breach.figure;
    INVARIANT(figure.low_bytes <= figure.high_bytes);
    audit->highest_bytes =
        audit->measured++ ? MAX(audit->highest_bytes, figure.high_bytes) : figure.high_bytes;
    if (figure.high_bytes <= audit->budget->bytes)
        return;
    if (figure.low_bytes <= audit->budget->bytes)
        return report_unmeasured(audit, breach.process, doubt);
    if (!add_finding(audit, STATUS_OVER_BUDGET))
        return;
    if (breach.space)
        find_culprits(audit, &breach);
    array_push(&audit->breaches, breach);
}

static void judge(struct audit *audit, const struct space *space, struct bounds figure,
                  const char *doubt)
{
    struct breach breach = {
        .process = space->process, .name = space->name, space, .figure = figure};
    judge_figure(audit, breach, doubt);
}

static void audit_footprints(struct audit *audit, const struct process *process)
{
    array_for_each (device, &process->devices) {
        struct footprint footprint = device_footprint(process, device);
        if (!device->is_selected ||
            !space_pattern_matches(&audit->budget->pattern, KIND_DEVICE, device->ordinal, NULL) ||
            !(footprint.bytes || process_has_context(process, device->ordinal)))
            continue;
        bool is_measured = footprint.bound_bytes != UNKNOWN;
        struct breach breach = {
            .process = process,
            .name = intern(&process->run->strings, phrase_of("gpu:%d", device->ordinal).text),
            .space = process_find_space(process, KIND_DEVICE, device->ordinal, NULL),
            .figure = {footprint.bytes, is_measured ? footprint.bound_bytes : INT64_MAX},
        };
        judge_figure(audit, breach,
                     is_measured ? "some of the GPU's memory may be this process's or another's"
                                 : "the cost of its context was not measured, which takes NVML and "
                                   "GPUMEMTRACE_POLL=on");
    }
}

static void audit_hosts(struct audit *audit, struct run *run)
{
    SCOPED_HOSTS struct hosts hosts = run_hosts(run);
    array_for_each (host, &hosts) {
        SCOPED_TENANCY struct tenancy peak = host_peak(host);
        struct breach breach = {
            .sites = account_table(run, &peak.account, audit->filters, USUAL_SITES),
            .process = *host->processes.items,
            .host = intern(
                &run->strings,
                phrase_of("%s on %s", counted_words(peak.processes, "process").text, host->name)
                    .text),
            .name = audit->budget->space,
            .figure = {peak.account.bytes, peak.account.bytes},
        };
        judge_figure(audit, breach, NULL);
    }
}

static void audit_scopes(struct audit *audit, const struct space *space)
{
    const struct process *process = space->process;
    array_for_each (scope, &process->scopes) {
        if (!scope->is_selected || process_selected_scope(process, scope->parent))
            continue;
        array_for_each (used, &scope->usage) {
            int64_t bytes = audit->budget->is_on_peak ? used->peak_bytes : used->delta_bytes;
            if (used->space == space->name && bytes != UNKNOWN)
                judge(audit, space, (struct bounds){bytes, bytes}, NULL);
        }
    }
}

static void audit_blind_spots(struct audit *audit, const struct process *process)
{
    const struct space *heap = process_find_space(process, KIND_HOST, NO_DEVICE, NULL);
    const struct budget *budget = audit->budget;
    if (!budget->is_on_peak && process->ended == ENDED_EXEC)
        return;
    int64_t room = budget->bytes -
                   (heap ? space_bounds(heap, audit->filters, budget->is_on_peak).low_bytes : 0);
    /* Nothing is known of a pool within a scope, and a budget that is exceeded has its answer. */
    const char *obstacle =
        heap_blind_spots(process, audit->filters->scope || room < 0 ? INT64_MAX : room);
    if (obstacle)
        report_unmeasured(audit, process, obstacle);
}

static void audit_space(struct audit *audit, const struct space *space)
{
    const struct filters *filters = audit->filters;
    audit->is_sampled |= space->is_sampled;
    if (filters->scope) {
        audit_scopes(audit, space);
        return;
    }
    /* An exec frees all that the image held. */
    if (!audit->budget->is_on_peak && space->process->ended == ENDED_EXEC)
        return;
    bool is_on_peak = audit->budget->is_on_peak;
    struct bounds possible = selection_bounds(space, filters, is_on_peak, POSSIBLE_SITES);
    int64_t limit = audit->budget->bytes;
    bool is_known = possible.low_bytes > limit || possible.high_bytes <= limit;
    judge(audit, space, add_doubt(space, filters, is_on_peak, possible),
          is_known     ? "--ignore might match short stacks; record with GPUMEMTRACE_HOST=exact"
          : is_on_peak ? "the peak without the ignored sites needs GPUMEMTRACE_EVENTS=all"
                       : "that moment is not on record");
}

/* A budget on every pool is one on the GPU's tensors; PyTorch's pinned ones must be named. */
static bool is_budgeted(const struct budget *budget, const struct space *space)
{
    if (!budget->pattern.pool && space->memory == KIND_PINNED && pool_is_builtin(space))
        return false;
    return space_pattern_matches(&budget->pattern, space->kind, space->device, space->pool);
}

/* Why no figure was held against a budget. */
static struct phrase absence_phrase(const struct audit *audit, struct run *run)
{
    const struct budget *budget = audit->budget;
    if (budget->is_on_resident)
        return phrase_of("resident memory was not measured in this run");
    bool is_seen = false, is_selected = false;
    run_for_each_process (process, run) {
        array_for_each (space, &process->spaces) {
            is_seen |= is_budgeted(budget, space);
            is_selected |= is_budgeted(budget, space) && space->is_selected;
        }
    }
    if (budget->is_on_footprint && !is_seen)
        return phrase_of("no selected process used that GPU");
    if (!is_seen)
        return phrase_of("that space was never seen; this run has: %s", run_space_names(run));
    if (!is_selected)
        return phrase_of("--space leaves that space out");
    return phrase_of(audit->filters->scope ? "that space was never seen in the scope"
                                           : "only programs that ended in exec used that space");
}

struct audit audit_budget(struct run *run, const struct budget *budget,
                          const struct filters *filters)
{
    struct audit audit = {.budget = budget, .filters = filters};
    run_for_each_process (process, run) {
        const char *obstacle = budget_obstacle(budget, process);
        if (obstacle)
            report_unmeasured(&audit, process, obstacle);
        else if (budget_is_on_spaces(budget) && budget->pattern.kind == KIND_HOST)
            audit_blind_spots(&audit, process);
        if (budget->is_on_footprint)
            audit_footprints(&audit, process);
        else if (!budget->is_on_resident)
            array_for_each (space, &process->spaces)
                if (space->is_selected && is_budgeted(budget, space))
                    audit_space(&audit, space);
    }
    if (budget->is_on_resident)
        audit_hosts(&audit, run);
    bool is_whole = !run->has_unreadable_capture && !run->has_missing_updates;
    if (!audit.measured || !is_whole) {
        run_warn(run, "cannot check %s: %s", audited_phrase(&audit, budget->space).text,
                 is_whole ? absence_phrase(&audit, run).text : "not every capture is whole");
        audit.status = STATUS_ERROR;
    }
    return audit;
}
