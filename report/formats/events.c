/* The event log as JSON Lines: one process after another, each in order of time. */
#include "report/formats/formats.h"

#include "report/base/message.h"
#include "report/base/words.h"
#include "report/formats/json_rows.h"
#include "report/model/events.h"

#include <inttypes.h>

struct listing {
    struct json json;
    const struct filters *filters;
    const struct process *process;
    int64_t visited;
    int64_t missing; /* since the last line */
};

static bool is_wanted(const struct listing *listing, const struct event *event)
{
    const struct filters *filters = listing->filters;
    return event->space->is_selected && !event->site->is_ignored &&
           filters_admit_scope(filters, listing->process, event->scope) &&
           (!filters->has_since ||
            event->time_ns >= filters_since_ns(filters, event->space->process->run)) &&
           event->time_ns <= space_moment_ns(event->space, filters_until(filters));
}

static void write_event(const struct event *event, void *context)
{
    struct listing *listing = context;
    const struct process *process = listing->process;
    progress_show("writing events", listing->visited++, process->events_logged);
    struct json *json = &listing->json;
    listing->missing += event->missing_before;
    if (!is_wanted(listing, event) || ferror_unlocked(json->out))
        return;
    json_begin_object(json, NULL);
    json_string(json, "action", event->is_free ? "Free" : "Alloc");
    json_int(json, "time_ns", event->time_ns);
    json_int(json, "pid", process->pid);
    json_int(json, "rank", process->rank);
    json_int(json, "thread", event->thread);
    json_cells(json, space_name_row(event->space));
    json_unsigned(json, "address", event->address);
    json_int(json, "bytes", event->bytes);
    json_string(json, "scope", process_scope_path(process, event->scope));
    json_cell(json, STACK("stack", event->stack));
    if (listing->missing)
        json_int(json, "missing_before", listing->missing);
    listing->missing = 0;
    json_end_object(json);
    json_end_line(json);
}

static bool logs_a_selected_space(const struct process *process)
{
    array_for_each (space, &process->spaces)
        if (space->is_selected && events_are_logged(space))
            return true;
    return false;
}

void write_events(FILE *out, struct run *run, const struct filters *filters)
{
    bool has_log = false;
    run_for_each_process (process, run) {
        if (!logs_a_selected_space(process))
            continue;
        has_log = true;
        struct listing listing = {{.out = out}, filters, process, 0, 0};
        if (!events_visit(process, write_event, &listing))
            run_warn(run, "pid %" PRId64 ": the capture holds %s of %s%s", process->pid,
                     count_words(listing.visited).text,
                     counted_words(process->events_logged, "event").text,
                     process->events_mode == EVENTS_RECENT ? "; GPUMEMTRACE_EVENTS=gpu keeps all"
                                                           : "");
    }
    if (!has_log)
        run_warn(run, "no events: those of host memory are logged only with "
                      "GPUMEMTRACE_EVENTS=all");
}
