/* The events that the capture lists one by one. Under the drain lock. Zero is empty. */
#pragma once

#include "collector/base/vector.h"

#include <stdint.h>

struct logged_event {
    uint64_t time_ns, address, bytes;
    uint32_t thread, space, scope, stack, site;
    bool is_free;
};

struct event_log {
    /* A bounded log is a circle of the latest events. An unbounded one holds only those that the
     * capture lacks. */
    bool is_bounded;
    VECTOR(struct logged_event) events;
    uint64_t total, written;
    uint64_t last_ns;
};

void event_log_add(struct event_log *log, struct logged_event event);
/* Events are numbered from 0. Those from event_log_oldest up to `total` can be read. */
uint64_t event_log_oldest(const struct event_log *log);
const struct logged_event *event_log_get(const struct event_log *log, uint64_t number);
void event_log_mark_written(struct event_log *log);
