#include "report/model/events.h"

#include "common/capture/limits.h"
#include "report/base/message.h"
#include "report/model/chunks.h"

#include <sys/param.h>

/* A type, a length and one byte for each field that every event has. */
enum { SMALLEST_EVENT_BYTES = 2 + offsetof(struct capture_event, segment) / sizeof(int64_t) };

static bool resolve(const struct process *process, const struct capture_event *record,
                    struct event *event)
{
    const struct space *space = process_space(process, record->space);
    if (!space || (uint64_t)record->site >= space->sites.count ||
        (uint64_t)record->bytes > MAX_FIGURE || (uint64_t)record->time_ns > MAX_FIGURE / 4)
        return false;
    uint64_t frame = (uint64_t)record->stack - 1;
    *event = (struct event){
        .is_free = record->is_free > 0,
        .segment = record->segment > 0 ? MIN(record->segment, SEGMENT_MAPPED) : NO_SEGMENT,
        .time_ns = process->start_ns + record->time_ns,
        .thread = record->thread,
        .bytes = record->bytes,
        .scope = record->scope,
        .address = record->address,
        .space = space,
        .site = &space->sites.items[record->site],
        .stack = frame < process->frames.count ? process->frames.items[frame] : NULL,
    };
    return true;
}

static bool read_log(const struct process *process, bool has_segments, event_visitor *visit,
                     void *context)
{
    if (!process->events_logged)
        return true;
    __attribute__((cleanup(chunk_reader_close))) struct chunk_reader file;
    if (chunk_reader_open(&file, process->path) != CHUNK_READ)
        return false;
    /* A running process may have appended or rewritten since the model was loaded. Its newer
     * events are left out, as they can name sites that the model lacks. */
    bool is_same_file = file.inode == process->inode && file.size >= process->whole_bytes;
    if (is_same_file)
        file.size = process->whole_bytes;

    /* A capture without ranges has one unbroken run of events. */
    int64_t visited = 0, number = 0, expected = 0, missing = 0;
    while (chunk_reader_next(&file) == CHUNK_READ) {
        while (file.kind == CHUNK_EVENTS && file.records.next < file.records.end) {
            uint64_t type;
            union capture_record record;
            struct event event;
            if (!capture_decode(&file.records, &type, &record))
                return false;
            if (type == RECORD_EVENT_RANGE) {
                if (record.event_range.log != process->log || record.event_range.first < expected)
                    break;
                number = record.event_range.first;
            }
            if (type != RECORD_EVENT)
                continue;
            if (number >= process->events_logged || !resolve(process, &record.event, &event) ||
                (!is_same_file && event.time_ns > process->last_ns))
                return visited == process->events_logged;
            event.missing_before = missing += number - expected;
            expected = ++number;
            visited++;
            if (event.segment && !has_segments)
                continue;
            visit(&event, context);
            missing = 0;
        }
    }
    return visited == process->events_logged;
}

bool events_visit(const struct process *process, event_visitor *visit, void *context)
{
    return read_log(process, false, visit, context);
}

bool events_visit_with_segments(const struct process *process, event_visitor *visit, void *context)
{
    return read_log(process, true, visit, context);
}

bool events_are_logged(const struct space *space)
{
    bool is_host = kind_is_of_host(space->kind);
    return !is_host || space->process->events_mode == EVENTS_ALL;
}

bool events_may_cover(const struct space *space)
{
    const struct process *process = space->process;
    return process->events_logged && events_are_logged(space) &&
           !(process->stale & 1 << DETAIL_EVENTS) &&
           (uint64_t)process->events_logged <= process->whole_bytes / SMALLEST_EVENT_BYTES;
}

bool events_may_count_blocks(const struct space *space)
{
    return events_may_cover(space) && !space->is_sampled;
}

struct replay {
    const struct space *space;
    event_visitor *visit;
    void *context;
    int64_t bytes, process_events;
    bool has_events;
};

static void replay_event(const struct event *event, void *context)
{
    struct replay *replay = context;
    progress_show("reading events", replay->process_events++,
                  replay->space->process->events_logged);
    if (event->space != replay->space)
        return;
    replay->has_events = true;
    replay->bytes += event_change(event);
    replay->visit(event, replay->context);
}

bool events_replay(const struct space *space, event_visitor *visit, void *context)
{
    struct replay replay = {.space = space, .visit = visit, .context = context};
    bool is_whole = events_may_cover(space) && events_visit(space->process, replay_event, &replay);
    progress_clear();
    return is_whole && replay.has_events && replay.bytes == space->live.bytes;
}
