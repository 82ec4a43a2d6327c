#include "collector/core/event_log.h"

#include "common/capture/format.h"

void event_log_add(struct event_log *log, struct logged_event event)
{
    /* An event that was held back is older than some that came meanwhile. */
    if (event.time_ns < log->last_ns)
        event.time_ns = log->last_ns;
    log->last_ns = event.time_ns;
    if (log->keeps_recent && log->events.count == CAPTURE_RECENT_EVENTS)
        log->events.items[log->oldest++ % CAPTURE_RECENT_EVENTS] = event;
    else if (log->events.count < MAX_EVENT_BACKLOG && event_log_end(log) == log->total)
        vector_push(&log->events, event);
    log->total++;
}

const struct logged_event *event_log_get(const struct event_log *log, uint64_t number)
{
    return &log->events
                .items[log->keeps_recent ? number % CAPTURE_RECENT_EVENTS : number - log->oldest];
}

void event_log_release(struct event_log *log, uint64_t number)
{
    size_t left = event_log_end(log) - number;
    /* Moving the rest must not cost more than writing these did. */
    if (log->keeps_recent || left > number - log->oldest)
        return;
    if (left)
        memmove(log->events.items, event_log_get(log, number), left * sizeof *log->events.items);
    log->events.count = left;
    log->oldest = left ? number : log->total;
    if (log->oldest != number)
        vector_deinit(&log->events);
}
