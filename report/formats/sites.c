#include "report/formats/sites.h"

#include "report/base/words.h"

#include <inttypes.h>
#include <sys/param.h>

ORDER(by_weight, struct listed_site, FALLING(weight) ?: RISING(id));

struct listed_sites list_sites(const struct space *space, const struct reading *reading, size_t top)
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

int64_t *listed_numbers(const struct space *space, const struct listed_sites *sites)
{
    int64_t *numbers = allocate(space->sites.count, sizeof *numbers);
    for (size_t id = 0; id < space->sites.count; id++)
        numbers[id] = NOT_LISTED;
    array_for_each (listed, sites)
        numbers[listed->id] = listed - sites->items;
    return numbers;
}

int64_t reading_unlisted_bytes(const struct space *space, const struct reading *reading)
{
    if (!reading->sites)
        return 0;
    int64_t bytes = reading->bytes;
    for (size_t id = 0; id < space->sites.count; id++)
        bytes -= reading->sites[id].bytes;
    return bytes;
}

void warn_of_caveats(struct run *run)
{
    run_for_each_process (process, run) {
        array_for_each (note, &process->notes)
            run_warn(run, "%s", *note);
        array_for_each (space, &process->spaces)
            if (space->is_selected && space->is_sampled)
                run_warn(run, "the figures for %s are estimated from samples", space->name);
    }
}

void warn_of_reading(const struct space *space, const struct reading *reading,
                     const struct filters *filters)
{
    const struct process *process = space->process;
    bool is_timed = filters->has_since || filters->at.kind == MOMENT_TIME;
    int64_t asked_ns = filters->has_since ? filters->since_ns : filters->at.time_ns;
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
