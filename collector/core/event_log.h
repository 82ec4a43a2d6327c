/* The events that the capture lists one by one. They are numbered from 0. Under the drain lock.
 * Zero is empty. */
#pragma once

#include "collector/base/vector.h"

#include <stdint.h>

/* 200 MB. The busiest program logs fewer between two updates. */
enum { MAX_EVENT_BACKLOG = 5000000 };

struct logged_event {
    uint64_t time_ns, address, bytes;
    uint32_t thread, stack, site;
    uint16_t space : 14, segment : 2, scope : 15, is_free : 1;
};

struct event_log {
    /* If set, `events` is a circle of the latest ones. Otherwise it is the backlog that the capture
     * lacks, and once that is full, new events are only counted until all of it is released. */
    bool keeps_recent;
    VECTOR(struct logged_event) events;
    uint64_t oldest, total;
    uint64_t last_ns;
};

void event_log_add(struct event_log *log, struct logged_event event);
/* Those from `oldest` up to event_log_end can be read. */
const struct logged_event *event_log_get(const struct event_log *log, uint64_t number);
/* The capture has the events before this one. */
void event_log_release(struct event_log *log, uint64_t number);

static inline uint64_t event_log_end(const struct event_log *log)
{
    return log->oldest + log->events.count;
}
