/* The profiling and debugging sessions that have not been stopped. Under the drain lock. */
#pragma once

#include "collector/intervals/session.h"

enum { MAX_SESSIONS = 256 };

struct sessions {
    struct gpu *gpu;
    VECTOR(struct session *) list;
    uint64_t due_ns;        /* the earliest deadline */
    uint64_t blamed_errors; /* of the GPU's */
};

void sessions_init(struct sessions *sessions, struct gpu *gpu);

/* False if there are too many. */
bool sessions_start(struct sessions *sessions, const struct session_request *request);
/* Hands over the session, closed, for session_destroy. NULL if there is none. */
struct session *sessions_stop(struct sessions *sessions, uint64_t id);
/* Closes the sessions whose time is up. */
void sessions_expire(struct sessions *sessions);
/* The event just applied was an error. */
void sessions_blame(struct sessions *sessions);
/* True, once for each session that traps, if this thread made its first error. */
bool sessions_take_trap(struct sessions *sessions, uint32_t thread);
