#include "report/analysis/budget.h"

#include "report/model/events.h"

#include <sys/param.h>

/* Below this many samples, an estimate says little about a budget. */
enum { LEAST_SAMPLES = 16 };

/* Of the sites that are not ignored. */
struct level {
    int64_t bytes, peak_bytes;
};

static void follow_level(const struct event *event, void *context)
{
    struct level *level = context;
    level->bytes += event->site->is_ignored ? 0 : event_change(event);
    level->peak_bytes = MAX(level->peak_bytes, level->bytes);
}

/* An ignored site may have been the larger part of the peak, and the others may have been higher
 * at another time; taking it off the peak would give only a lower bound. */
struct bounds space_peak_bounds(const struct space *space)
{
    int64_t at_peak = 0, live = 0, total = 0;
    bool has_ignored = false;
    array_for_each (site, &space->sites) {
        has_ignored |= site->is_ignored;
        if (site->is_ignored)
            continue;
        at_peak += site->at_peak.bytes;
        live += site->live.bytes;
        total += site->total_bytes;
    }
    struct level level = {0};
    if (has_ignored && events_replay(space, follow_level, &level))
        return (struct bounds){level.peak_bytes, level.peak_bytes};
    int64_t low = MAX(at_peak, live);
    return (struct bounds){low, MAX(low, MIN(total, space_peak(space)))};
}

struct bounds space_live_bounds(const struct space *space, const struct filters *filters)
{
    SCOPED struct reading reading = filters->has_since ? filters_read(filters, space)
                                                       : space_read(space, filters_until(filters));
    if (!reading.sites)
        return (struct bounds){0, INT64_MAX};
    int64_t bytes = reading.bytes - reading_ignored_bytes(space, &reading);
    return (struct bounds){bytes, bytes};
}

const char *budget_obstacle(const struct budget *budget, const struct process *process)
{
    bool is_host = budget->pattern.kind == KIND_HOST;
    if (process->ended == ENDED_RUNNING)
        return "it is still running";
    if (process->has_failed)
        return "its tracking stopped early";
    if (process->ended == ENDED_KILLED)
        return "it was killed, or its capture is cut short";
    if (!process->is_complete)
        return "its capture is incomplete";
    if (process->unmeasured_kinds & 1U << budget->pattern.kind)
        return "some of that memory went unobserved; its report's notes say why";
    if (is_host && process->host_mode == HOST_OFF)
        return "host memory was not tracked";
    if (is_host && process->host_mode == HOST_SAMPLED &&
        budget->bytes / LEAST_SAMPLES < process->sample_bytes)
        return "the budget is too small for sampled figures";
    return NULL;
}
