/* Streams a process's event log from its capture, since the logs of a run can exceed memory.
 * One thread. */
#pragma once

#include "report/model/model.h"

struct event {
    bool is_free;
    enum segment_kind segment; /* the pool `space` took or lost one; `site` then means nothing */
    int64_t time_ns, thread, bytes, scope;
    int64_t missing_before; /* events of any space that the log lacks, just before this one */
    uint64_t address;
    const struct space *space;
    const struct site *site; /* the block's */
    /* That of the call. NULL for a host Free, and unless the run was loaded `with_events`. */
    const struct frame *stack;
};

typedef void event_visitor(const struct event *event, void *context);

/* Visits the events that the capture holds, oldest first, whatever the filters. Returns whether
 * they are all that the process logged. */
bool events_visit(const struct process *process, event_visitor *visit, void *context);
/* The same, with the events of segments among them. */
bool events_visit_with_segments(const struct process *process, event_visitor *visit, void *context);
/* Whether GPUMEMTRACE_EVENTS had this space's changes logged. */
bool events_are_logged(const struct space *space);
/* False if the log is known to lack some of this space's changes; it reads nothing. */
bool events_may_cover(const struct space *space);
/* The same for its sites' blocks. A sample stands for many, which the log does not count. */
bool events_may_count_blocks(const struct space *space);
/* Visits one space's events, oldest first. Returns whether they are its whole history; if not, what
 * the visitor made of them is worthless. */
bool events_replay(const struct space *space, event_visitor *visit, void *context);

static inline int64_t event_change(const struct event *event)
{
    return event->is_free ? -event->bytes : event->bytes;
}

static inline void event_apply(const struct event *event, struct holding *held)
{
    held->bytes += event_change(event);
    held->blocks += event->is_free ? -1 : 1;
}
