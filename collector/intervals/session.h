/* One session: its window while it is open, and its outcome once that has closed. Under the drain
 * lock, until sessions_stop has handed it over. */
#pragma once

#include "collector/capture/update.h"
#include "collector/collector.h"
#include "collector/intervals/window.h"

#define GPUMEMTRACE_LIBRARY_
#include "include/gpumemtrace.h"

enum { MAX_SESSION_SPACES = 16, TOP_SITES = 10 };

struct session_request {
    uint64_t id;
    const char *name;
    bool is_debugging;
    struct gpumemtrace_session_options options; /* `spaces` has been parsed into the next two */
    struct space_pattern patterns[MAX_SESSION_SPACES];
    size_t pattern_count;
    const struct capture_process *process; /* outlives the session */
};

struct finding {
    enum gpumemtrace_finding_type type;
    const struct space *space; /* NULL for an error */
    enum error_kind error;
    uint64_t address, bytes, count;
    uint32_t stack;
};

/* The sum of some chosen spaces. */
struct session_level {
    uint64_t start_bytes, live_bytes, peak_bytes;
};

struct kernel_start {
    int64_t launches, timed_launches, total_ns;
};

/* The process's counters at the start. */
struct baseline {
    struct capture_probe probe;
    struct capture_transfer transfers[TRANSFER_DIRECTION_COUNT];
    VECTOR(struct kernel_start) kernels; /* by id */
    VECTOR(int64_t) error_counts;        /* by id */
};

struct session {
    struct session_request request; /* its texts are the session's own copies */
    uint64_t start_ns, deadline_ns;
    struct baseline baseline;
    VECTOR(struct window *) windows; /* by space; NULL for one that is not chosen */
    struct session_level pools, others;
    uint32_t erring_thread; /* that made the first error, or 0 */
    bool awaits_trap;

    bool is_closed;
    struct gpumemtrace_session_report report; /* all but its path */
    VECTOR(struct finding) findings;
    struct update file; /* the chunks, if the window is reported */
    int64_t errors_written;
};

struct session *session_create(struct collector *collector, const struct session_request *request);
void session_destroy(struct session *session);
bool session_chooses(const struct session *session, const struct space *space);
/* NULL unless the space is chosen. */
struct window *session_window(struct session *session, const struct collector *collector,
                              const struct space *space);
/* Fills in the outcome, and drops the windows. No event later than `end_ns` has been applied. */
void session_close(struct session *session, struct collector *collector, uint64_t end_ns);

/* The parts of closing, once every chosen space has its window. */
void session_summarise(struct session *session, const struct collector *collector);
void session_encode(struct session *session, const struct collector *collector);
/* Calls `visit` for each error in the window, with the window's count. */
void session_visit_errors(struct session *session, const struct collector *collector,
                          void (*visit)(struct session *, struct capture_error));
/* What the window added to a direction's totals. */
struct capture_transfer session_transfers(const struct session *session,
                                          const struct collector *collector,
                                          enum transfer_direction direction);

static inline struct session_level *session_level_of(struct session *session,
                                                     const struct space *space)
{
    return space->kind == KIND_POOL ? &session->pools : &session->others;
}
