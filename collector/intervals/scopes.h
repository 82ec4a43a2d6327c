/* Labelled spans of time, and each level's peak inside them. Under the drain lock.
 *
 * An allocation raises only its level's `high_bytes`. The open scopes lie in one list, in the order
 * of their starts, and cut time into stretches: each holds the highest level from its start to the
 * start of the next. So a scope's peak is the highest of its own stretch and all later ones, and
 * opening a scope or closing the latest costs the same however many are open. */
#pragma once

#include "collector/core/core.h"
#include "collector/inlet/events.h"
#include "collector/intervals/paths.h"
#include "collector/intervals/spans.h"

#include <sys/queue.h>

enum { MAX_OPEN_SCOPES = 16384 };

struct open_scope {
    TAILQ_ENTRY(open_scope) in_time, in_thread;
    struct scope_thread *thread;
    uint64_t id;    /* 0 if it was pushed */
    uint64_t stack; /* on which it was pushed */
    uint64_t start_ns;
    uint32_t path;
    uint32_t prefix;                   /* its path without the scopes that have ended since */
    VECTOR(struct interval) intervals; /* by level, each with the high of its stretch alone */
};

TAILQ_HEAD(open_scopes, open_scope);

/* Exists while the thread has open scopes or refused pushes. */
struct scope_thread {
    struct open_scopes open; /* outermost first */
    uint64_t refused_pushes; /* whose pops are still to come */
    uint32_t id;
    bool has_stale_prefixes;
};

struct scopes {
    struct core *core;
    struct open_scopes open;
    size_t open_count;
    struct map by_id, threads;
    struct paths paths;
    struct spans spans;
};

/* A path that has open scopes. */
struct open_path {
    struct scope_totals totals; /* of its ended scopes too */
    const struct open_scope *first;
};

void scopes_init(struct scopes *scopes, struct core *core);

/* Takes a start or a push. */
void scopes_start(struct scopes *scopes, const struct memory_action *action, const char *label);
void scopes_pop(struct scopes *scopes, uint64_t stack);
/* These two return false unless the scope is open. */
bool scopes_end(struct scopes *scopes, uint64_t id);
bool scopes_reset_peak(struct scopes *scopes, uint64_t id);
/* Sets the core's scope to that of its thread. */
void scopes_follow_thread(const struct scopes *scopes);

/* NULL unless it is open. Use the result at once, before any further event. */
struct open_scope *scopes_find(struct scopes *scopes, uint64_t id);
/* `level` is a place in the core's. */
struct usage scope_read(const struct scopes *scopes, struct open_scope *scope, size_t level);
/* Gives, by path, the figures that would stand if every open scope ended now. */
struct map scopes_open_paths(struct scopes *scopes);
void open_paths_deinit(struct map *open_paths);
