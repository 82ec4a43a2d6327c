/* What the library may ask the collector, which answers once it has applied every event published
 * so far. Any thread, with its hooks passing. Each returns 0 or a negative errno value, which is
 * -ENOMEM once tracking has failed. */
#pragma once

#include "collector/base/vector.h"
#include "collector/inlet/tensor_events.h"
#include "common/capture/format.h"
#include "common/space_kind.h"
#include "common/text.h"

#define GPUMEMTRACE_LIBRARY_
#include "include/gpumemtrace.h"

#include <stdatomic.h>

int query_probe(struct gpumemtrace_probe_state *state);
int query_stats(const struct space_pattern *spaces, struct gpumemtrace_stats *stats);
int query_space_name(size_t number, struct text *name);
/* Adds a line for each space, for when no report can be printed. */
int query_totals(struct text *lines);
/* Adds a line for each pool, session and note, and one that counts the open scopes. */
int query_activity(struct text *lines);

/* Each gives -ENOENT unless the scope is open. */
int query_scope_usage(uint64_t id, const struct space_pattern *spaces,
                      struct gpumemtrace_usage *usage);
int query_scope_line(uint64_t id, const char *message, struct text *line);
int query_scope_reset_peak(uint64_t id);
int query_scope_end(uint64_t id);

/* Gives 1 if there is such a pile; see collector/tensors/tensors.h. */
int query_tensor_pile(enum pile_test test);
/* Keeps a search's result for the capture. `lines` may be NULL; else see search_describe. */
int query_add_search(const struct search_result *result, struct text *lines);

enum { MAX_SESSION_SPACES = 16 };

struct session_request {
    uint64_t id;
    const char *name;
    bool is_debugging;
    struct gpumemtrace_session_options options; /* `spaces` has been parsed into the next two */
    struct space_pattern patterns[MAX_SESSION_SPACES];
    size_t pattern_count;
    const struct capture_process *process; /* outlives the session */
};

struct session_finding {
    enum gpumemtrace_finding_type type;
    const char *name; /* of the space or the error */
    uint64_t address, bytes, count;
    uint32_t stack;
};

struct session_outcome {
    struct session_request request;           /* its texts are the session's own copies */
    struct gpumemtrace_session_report report; /* all but its path */
    VECTOR(struct session_finding) findings;
    VECTOR(uint8_t) chunks; /* of its file, if it is reported */
};

/* -EMFILE if there are too many. */
int query_session_start(const struct session_request *request);
/* -ENOENT if there is none. The outcome is the caller's, for session_outcome_destroy. */
int query_session_stop(uint64_t id, struct session_outcome **outcome);
void session_outcome_destroy(struct session_outcome *outcome);
/* Closes the sessions whose time is up. */
int query_sessions_expire(void);
/* Gives 1, once for each session that traps, if this thread made its first error. */
int query_trap(uint32_t thread);

/* Whether an open session is debugging, and whether one awaits its trap, as of the last query. Each
 * is the fork_generation of the process in which that was so, or 0. */
extern _Atomic uint32_t debugging_generation, trapping_generation;
