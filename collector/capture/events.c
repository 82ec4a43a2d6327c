/* The chunks of the event log. One that was asked for in full is not held to the allowance. */
#include "collector/capture/records.h"

#include <sys/param.h>

enum { EVENTS_PER_CHUNK = 1 << 16, TYPICAL_EVENT_BYTES = 30 };

static void put_chunk(struct update *update, const struct event_log *log,
                      struct written_log *written, uint64_t count)
{
    update_begin_chunk(update);
    UPDATE_PUT(update, EVENT_RANGE, event_range, written->number, written->next, count);
    while (count--) {
        const struct logged_event *event = event_log_get(log, written->next++);
        UPDATE_PUT(update, EVENT, event, .is_free = event->is_free, .time_ns = event->time_ns,
                   .thread = event->thread, .space = event->space, .address = event->address,
                   .bytes = event->bytes, .scope = event->scope,
                   .stack = update_stack(update, event->stack), .site = event->site,
                   .segment = event->segment);
    }
    update_end_chunk(update, CHUNK_EVENTS);
}

static void skip_to(struct written_log *written, uint64_t number)
{
    written->has_gap |= number > written->next;
    written->next = MAX(written->next, number);
}

/* While the circle has every event, the log can yet become whole, so it is written in order. After
 * that, the latest events are worth the most. */
static uint64_t choose_recent(struct update *update, const struct event_log *log,
                              struct written_log *written, uint64_t most)
{
    uint64_t afforded = MAX(update_credit(update, DETAIL_EVENTS), 0) / TYPICAL_EVENT_BYTES;
    most = MIN(most, afforded);
    if (update->extent == EXTENT_LAST && written->has_gap && most >= log->events.count)
        *written = (struct written_log){.next = log->oldest, .number = written->number + 1};
    else if (log->oldest && most < log->events.count)
        skip_to(written, log->total - most);
    if (most < log->total - written->next)
        update->waiting |= 1 << DETAIL_EVENTS;
    return most;
}

uint64_t put_events(struct update *update, struct event_log *log, struct written_log *written,
                    uint64_t most)
{
    update->payer = PAYER_NOBODY;
    skip_to(written, log->oldest);
    if (log->keeps_recent)
        most = choose_recent(update, log, written, most);
    uint64_t end = written->next + MIN(most, event_log_end(log) - written->next);
    while (written->next < end)
        put_chunk(update, log, written, MIN(end - written->next, EVENTS_PER_CHUNK));
    uint64_t left = log->keeps_recent ? 0 : event_log_end(log) - end;
    event_log_release(log, end);
    return left;
}
