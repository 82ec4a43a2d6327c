/* The profiling and debugging sessions that have not been stopped. Under the drain lock. */
#pragma once

#include "collector/intervals/session.h"

enum { MAX_SESSIONS = 256 };

struct sessions {
    VECTOR(struct session *) list;
    uint64_t due_ns; /* the earliest deadline */
    /* Of the event being applied. */
    bool is_restoring, may_fail, may_have_erred;
    uint32_t thread;
};

/* False if there are too many. */
bool sessions_start(struct collector *collector, const struct session_request *request);
/* Hands over the session, closed, for session_destroy. NULL if there is none. */
struct session *sessions_stop(struct collector *collector, uint64_t id);
void sessions_deinit(struct collector *collector);
/* Closes the sessions whose time is up. */
void sessions_catch_up(struct collector *collector);
bool sessions_watch(const struct collector *collector, const struct space *space);
/* True, once for each session that traps, if this thread made its first error. */
bool sessions_take_trap(struct collector *collector, uint32_t thread);

/* These two are called only while collector->sessions exists. */
void sessions_before_event(struct collector *collector, const struct memory_action *action);
void sessions_observe(struct collector *collector, const struct space *space,
                      const struct change *change, bool is_free);

/* `entry` points to each session's pointer in turn. */
#define sessions_for_each(entry, collector) \
    vector_for_each (entry, &((collector)->sessions ?: &(const struct sessions){0})->list)
