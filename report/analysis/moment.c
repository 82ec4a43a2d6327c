#include "report/analysis/moment.h"

#include "common/units.h"
#include "report/model/events.h"

#include <string.h>
#include <sys/param.h>

static const char *const moment_names[] = {
    [MOMENT_PEAK] = "peak", [MOMENT_END] = "end", [MOMENT_OOM] = "oom", [MOMENT_TIME] = "time"};

static const struct reading unknown_reading = {.time_ns = UNKNOWN, .bytes = UNKNOWN};

bool moment_parse(const char *text, struct moment *moment)
{
    for (enum moment_kind kind = 0; kind < MOMENT_TIME; kind++) {
        *moment = (struct moment){.kind = kind};
        if (word_is(word_trim(text, strlen(text)), moment_names[kind]))
            return true;
    }
    uint64_t time_ns = 0;
    bool is_time = parse_time(text, &time_ns);
    *moment = (struct moment){MOMENT_TIME, (int64_t)time_ns};
    return is_time;
}

const char *moment_name(struct moment moment)
{
    return moment_names[moment.kind];
}

int64_t space_moment_ns(const struct space *space, struct moment moment)
{
    if (moment.kind == MOMENT_PEAK)
        return space->marks[MARK_PEAK].time_ns;
    if (moment.kind != MOMENT_OOM)
        return moment.kind == MOMENT_TIME ? moment.time_ns : INT64_MAX;
    const struct oom *oom = process_fatal_oom(space->process);
    return oom ? oom->time_ns : UNKNOWN;
}

static struct reading empty_reading(const struct space *space, int64_t time_ns, int64_t bytes)
{
    return (struct reading){
        .sites = allocate(space->sites.count, sizeof(struct holding)),
        .time_ns = time_ns,
        .bytes = bytes,
    };
}

struct reading space_read_mark(const struct space *space, enum mark_id id)
{
    const struct mark *mark = &space->marks[id];
    struct reading reading =
        empty_reading(space, mark->is_taken ? mark->time_ns : UNKNOWN, mark->held.bytes);
    reading.scope = process_scope_path(space->process, mark->scope);
    const struct tensor_table *tensors = space->tensors[id];
    if (tensors && (id == MARK_PEAK || tensors->time_ns == mark->time_ns))
        reading.tensors = tensors;
    for (size_t i = 0; mark->is_taken && i < space->sites.count; i++)
        reading.sites[i] = mark->sites ? mark->sites[i] : space->sites.items[i].at_peak;
    return reading;
}

static struct reading read_live(const struct space *space, int64_t time_ns)
{
    struct reading reading = empty_reading(space, time_ns, space->live.bytes);
    reading.tensors = space->tensors[MARK_COUNT];
    for (size_t i = 0; i < space->sites.count; i++)
        reading.sites[i] = space->sites.items[i].live;
    return reading;
}

void reading_undo_resets(const struct space *space, struct reading *reading)
{
    for (size_t i = 0; i < space->sites.count; i++) {
        struct holding *held = &reading->sites[i], taken = space->sites.items[i].at_reset;
        held->bytes += taken.bytes;
        held->blocks += held->blocks == UNKNOWN ? 0 : taken.blocks;
        reading->bytes += taken.bytes;
    }
}

struct reading space_read_unfreed(const struct space *space)
{
    struct reading reading = read_live(space, space->process->last_ns);
    reading_undo_resets(space, &reading);
    return reading;
}

struct reading space_read_totals(const struct space *space)
{
    struct reading reading = empty_reading(space, space->process->last_ns, space->total_bytes);
    for (size_t i = 0; i < space->sites.count; i++)
        reading.sites[i] =
            (struct holding){space->sites.items[i].total_bytes, space->sites.items[i].allocations};
    return reading;
}

/* A sum of the events of one stretch of time. */
struct replay {
    int64_t since_ns, until_ns;
    bool is_of_scopes; /* only what the selected scopes allocated */
    struct reading reading;
};

static void add_event(const struct event *event, void *context)
{
    struct replay *replay = context;
    if (event->time_ns < replay->since_ns || event->time_ns > replay->until_ns)
        return;
    if (replay->is_of_scopes &&
        (event->is_free || !process_selected_scope(event->space->process, event->scope)))
        return;
    event_apply(event, &replay->reading.sites[event->site - event->space->sites.items]);
    replay->reading.bytes += event_change(event);
}

static struct reading read_log(const struct space *space, struct replay replay)
{
    if (!events_may_count_blocks(space) || replay.until_ns == UNKNOWN)
        return unknown_reading;
    replay.reading = empty_reading(space, MIN(replay.until_ns, space->process->last_ns), 0);
    if (events_replay(space, add_event, &replay))
        return replay.reading;
    free(replay.reading.sites);
    return unknown_reading;
}

struct reading space_read_scopes(const struct space *space, int64_t since_ns, struct moment until)
{
    return read_log(space, (struct replay){.since_ns = since_ns,
                                           .until_ns = space_moment_ns(space, until),
                                           .is_of_scopes = true});
}

static struct reading read_time(const struct space *space, int64_t time_ns)
{
    const struct process *process = space->process;
    bool is_gone = time_ns > process->last_ns && process->ended != ENDED_RUNNING &&
                   process->last_ns < process->run->last_ns;
    if (is_gone || !space->timeline.count || time_ns < space->timeline.items[0].first_ns)
        return empty_reading(space, time_ns, 0);
    int64_t settled_ns = array_last(&space->timeline).last_ns;
    if (time_ns >= settled_ns)
        return read_live(space, MIN(time_ns, process->last_ns));
    struct reading reading =
        read_log(space, (struct replay){.since_ns = INT64_MIN, .until_ns = time_ns});
    if (reading.sites)
        return reading;

    const struct snapshot *nearest = NULL;
    int64_t nearest_ns = settled_ns;
    array_for_each (snapshot, &space->snapshots) {
        int64_t candidate_ns = MIN(MAX(time_ns, snapshot->time_ns), snapshot->until_ns);
        if (llabs(candidate_ns - time_ns) < llabs(nearest_ns - time_ns)) {
            nearest = snapshot;
            nearest_ns = candidate_ns;
        }
    }
    int64_t begun_ns = space->timeline.items[0].first_ns;
    if (time_ns - begun_ns < llabs(nearest_ns - time_ns))
        return empty_reading(space, begun_ns, 0);
    if (!nearest)
        return read_live(space, settled_ns);
    reading = empty_reading(space, nearest_ns, nearest->live_bytes);
    reading.omitted_bytes = nearest->omitted_bytes;
    for (size_t i = nearest->first; i < nearest->first + nearest->count; i++) {
        const struct snapshot_site *entry = &space->snapshot_sites.items[i];
        reading.sites[entry->site] = (struct holding){entry->bytes, entry->blocks};
    }
    return reading;
}

struct reading space_read(const struct space *space, struct moment moment)
{
    if (moment.kind == MOMENT_PEAK)
        return space_read_mark(space, MARK_PEAK);
    if (moment.kind == MOMENT_END)
        return read_live(space, space->process->last_ns);
    if (moment.kind == MOMENT_TIME)
        return read_time(space, moment.time_ns);
    const struct oom *oom = process_fatal_oom(space->process);
    if (!oom || oom->mark == NO_MARK)
        return unknown_reading;
    struct reading reading = space_read_mark(space, oom->mark);
    reading.time_ns = oom->time_ns;
    return reading;
}

struct reading space_read_change(const struct space *space, int64_t since_ns, struct moment until)
{
    struct reading change = space_read(space, until);
    if (!change.sites)
        return change;
    SCOPED struct reading start = read_time(space, since_ns);
    for (size_t i = 0; i < space->sites.count; i++) {
        struct holding *now = &change.sites[i], then = start.sites[i];
        if (!then.bytes && start.omitted_bytes)
            *now = (struct holding){MAX(now->bytes - start.omitted_bytes, 0), UNKNOWN};
        else if (!now->bytes && change.omitted_bytes)
            *now = (struct holding){MIN(change.omitted_bytes - then.bytes, 0), UNKNOWN};
        else
            *now = (struct holding){now->bytes - then.bytes, now->blocks - then.blocks};
    }
    change.time_ns = start.time_ns;
    change.bytes -= start.bytes;
    change.omitted_bytes = MAX(change.omitted_bytes, start.omitted_bytes);
    change.scope = NULL;
    change.tensors = NULL;
    return change;
}

int64_t reading_ignored_bytes(const struct space *space, const struct reading *reading)
{
    int64_t bytes = 0;
    for (size_t i = 0; reading->sites && i < space->sites.count; i++)
        bytes += space->sites.items[i].is_ignored ? reading->sites[i].bytes : 0;
    return bytes;
}
