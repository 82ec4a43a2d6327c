#include "collector/core/event_log.h"

#include "common/capture/format.h"

void event_log_add(struct event_log *log, struct logged_event event)
{
    /* An event that was held back is older than some that came meanwhile. */
    if (event.time_ns < log->last_ns)
        event.time_ns = log->last_ns;
    log->last_ns = event.time_ns;
    if (log->is_bounded && log->events.count == CAPTURE_RECENT_EVENTS)
        log->events.items[log->total % CAPTURE_RECENT_EVENTS] = event;
    else
        vector_push(&log->events, event);
    log->total++;
}

uint64_t event_log_oldest(const struct event_log *log)
{
    return log->total - log->events.count;
}

const struct logged_event *event_log_get(const struct event_log *log, uint64_t number)
{
    return &log->events
                .items[log->is_bounded ? number % CAPTURE_RECENT_EVENTS : number - log->written];
}

void event_log_mark_written(struct event_log *log)
{
    log->written = log->total;
    if (!log->is_bounded)
        log->events.count = 0;
}
