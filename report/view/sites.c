#include "report/view/sites.h"

#include "report/analysis/breakdown.h"
#include "report/analysis/category.h"
#include "report/base/words.h"

#include <inttypes.h>
#include <sys/param.h>

ORDER(by_weight, struct listed_site, FALLING(weight) ?: RISING(id));
ORDER(by_id, struct listed_site, RISING(id));

/* Heaviest first by a reading, which may be unknown, and no more than `top` unless that is 0. */
static struct listed_sites list_sites(const struct space *space, const struct reading *reading,
                                      size_t top)
{
    struct listed_sites sites = {0};
    for (size_t id = 0; id < space->sites.count; id++) {
        const struct site *site = &space->sites.items[id];
        bool was_used =
            site->allocations || site->total_bytes || site->live.bytes || site->at_peak.bytes;
        if (was_used && !site->is_ignored)
            array_push(&sites, {id, reading->sites ? reading->sites[id].bytes : 0});
    }
    array_sort(&sites, by_weight);
    if (top)
        sites.count = MIN(sites.count, top);
    return sites;
}

static void warn_of_reading(const struct space *space, const struct reading *reading,
                            const struct filters *filters)
{
    const struct process *process = space->process;
    bool is_timed = filters->has_since || filters->at.kind == MOMENT_TIME;
    int64_t asked_ns =
        filters->has_since ? filters_since_ns(filters, process->run) : filters->at.time_ns;
    if (filters->scope) {
        if (filters_lack_log(filters, space, reading))
            run_warn(process->run,
                     "pid %" PRId64 ": a scope's sites come from the event log, which does not "
                     "cover %s; GPUMEMTRACE_EVENTS=all keeps it whole",
                     process->pid, space->name);
    } else if (!reading->sites && process_fatal_oom(process))
        run_warn(process->run, "pid %" PRId64 ": what %s held at that moment is not on record",
                 process->pid, space->name);
    else if (reading->sites && is_timed && reading->time_ns != asked_ns)
        run_warn(process->run, "pid %" PRId64 ": %s is read at %s, the nearest moment on record",
                 process->pid, space->name, time_words(reading->time_ns).text);
}

struct listed_sites list_weighed_sites(const struct space *space, const struct filters *filters,
                                       int64_t *unlisted_bytes)
{
    SCOPED struct reading reading = filters_read(filters, space);
    warn_of_reading(space, &reading, filters);
    *unlisted_bytes = reading.sites ? reading.bytes : 0;
    for (size_t id = 0; reading.sites && id < space->sites.count; id++)
        *unlisted_bytes -= reading.sites[id].bytes;
    return list_sites(space, &reading, filters->top);
}

/* A site weighs the most that it is known to have held, or its share of all that was allocated if
 * that is more. */
struct listed_sites list_large_sites(const struct space *space, size_t most)
{
    SCOPED struct reading weights = space_read(space, AT_END);
    SCOPED struct reading at_oom = space_read(space, (struct moment){.kind = MOMENT_OOM});
    double scale = space->total_bytes ? (double)space_peak(space) / (double)space->total_bytes : 0;
    for (size_t id = 0; id < space->sites.count; id++) {
        const struct site *site = &space->sites.items[id];
        int64_t *bytes = &weights.sites[id].bytes;
        *bytes = MAX(*bytes, (int64_t)MIN(scale * (double)site->total_bytes, 0x1p62));
        *bytes = MAX(*bytes, MAX(site->at_peak.bytes, at_oom.sites ? at_oom.sites[id].bytes : 0));
    }
    array_for_each (entry, &space->snapshot_sites)
        weights.sites[entry->site].bytes = MAX(weights.sites[entry->site].bytes, entry->bytes);
    struct listed_sites sites = list_sites(space, &weights, most);
    array_sort(&sites, by_id);
    return sites;
}

struct site_readings site_readings_take(const struct space *space, const struct filters *filters)
{
    struct site_readings readings = {0};
    if (filters->has_at)
        readings.at = space_read(space, filters->at);
    if (filters->has_since)
        readings.change = space_read_change(space, filters_since_ns(filters, space->process->run),
                                            filters_until(filters));
    if (filters->scope)
        readings.in_scope = filters_read(filters, space);
    SCOPED struct reading peak =
        filters->order == BY_HELD ? space_read_mark(space, MARK_PEAK) : space_read_totals(space);
    for (size_t i = 0; filters->order == BY_COUNT && i < space->sites.count; i++)
        peak.sites[i].bytes = peak.sites[i].blocks;
    const struct reading *order = readings.change.sites     ? &readings.change
                                  : readings.in_scope.sites ? &readings.in_scope
                                  : readings.at.sites       ? &readings.at
                                                            : &peak;
    readings.listed = list_sites(space, order, filters->top);
    return readings;
}

void site_readings_deinit(struct site_readings *readings)
{
    free(readings->at.sites);
    free(readings->change.sites);
    free(readings->in_scope.sites);
    free(readings->listed.items);
}

int64_t *listed_numbers(const struct space *space, const struct listed_sites *sites)
{
    int64_t *numbers = allocate(space->sites.count, sizeof *numbers);
    for (size_t id = 0; id < space->sites.count; id++)
        numbers[id] = NOT_LISTED;
    array_for_each (listed, sites)
        numbers[listed->id] = listed - sites->items;
    return numbers;
}

const char *site_owner(const struct space *space, const struct site *site)
{
    if (!space->pool)
        return site_asker(space, site);
    return site_tag_category(site_category(space, site)) ?: site_tag_category(TAG_OTHER);
}
