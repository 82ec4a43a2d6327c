/* One session: its windows on the spaces that it chose, and its outcome once it has closed. Under
 * the drain lock, until sessions_stop has handed it over. */
#pragma once

#include "collector/gpu/tally.h"
#include "collector/inlet/queries.h"
#include "collector/intervals/interval.h"
#include "collector/intervals/window.h"

/* The sum of some chosen spaces. */
struct session_sum {
    struct interval interval;
    uint64_t bytes;
};

struct session {
    struct session_outcome outcome; /* first, so that it leads back here */
    uint64_t start_ns, deadline_ns;
    VECTOR(struct window *) windows;
    VECTOR(struct window *) by_space; /* NULL for one that is not chosen */
    /* A pool's blocks lie inside other spaces, so the two are never added. */
    struct session_sum pools, others;
    struct tally tally;     /* at its start; once it has closed, what it added */
    size_t notes;           /* the core's, when it closed */
    uint32_t erring_thread; /* that made the first error, or 0 */
    bool awaits_trap, is_closed;
};

struct session *session_create(const struct gpu *gpu, const struct session_request *request);
void session_destroy(struct session *session);
/* Outside a drain each free blocks signals, so the many survivors are best freed ahead. */
void session_drop_windows(struct session *session);
/* Call it before the space changes. False if the session did not choose that space. */
bool session_see(struct session *session, const struct core *core, const struct space *space,
                 const struct change *change);
/* No event later than `end_ns` has been applied. */
void session_close(struct session *session, const struct gpu *gpu, uint64_t end_ns);
/* The part of closing that fills in the outcome's report and findings. */
void session_summarise(struct session *session);
