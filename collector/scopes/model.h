/* What the files of this folder share: the open scopes. Under the drain lock.
 *
 * An allocation raises only its space's `high_bytes`. The open scopes lie in one list, in the order
 * of their starts, and cut time into stretches: each holds the highest level from its start to the
 * start of the next. So a scope's peak is the highest of its own stretch and all later ones, and
 * opening a scope or closing the latest costs the same however many are open. */
#pragma once

#include "collector/collector.h"
#include "collector/intervals/paths.h"
#include "collector/intervals/spans.h"
#include "collector/scopes/gauges.h"

#include <sys/queue.h>

enum { MAX_OPEN_SCOPES = 16384 };

struct scope_levels {
    uint64_t start_bytes, high_bytes;
};

struct open_scope {
    TAILQ_ENTRY(open_scope) in_time, in_thread;
    struct scope_thread *thread;
    uint64_t id;    /* 0 if it was pushed */
    uint64_t stack; /* on which it was pushed */
    uint64_t start_ns;
    uint32_t path;
    uint32_t prefix;                    /* its path without the scopes that have ended since */
    VECTOR(struct scope_levels) levels; /* by gauge; see levels_of */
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
    struct open_scopes open;
    size_t open_count;
    struct map by_id, threads;
    struct gauges gauges;
    struct paths paths;
    struct spans spans;
};

/* Brings the gauges and the latest stretch up to date. It creates collector->scopes. */
struct scopes *scopes_now(struct collector *collector);

/* A space that is younger than the scope was empty at its start. */
static inline struct scope_levels *levels_of(struct open_scope *scope, size_t gauge)
{
    while (scope->levels.count <= gauge)
        vector_push(&scope->levels, (struct scope_levels){0});
    return &scope->levels.items[gauge];
}

static inline struct scope_usage usage_of(const struct scopes *scopes, struct open_scope *scope,
                                          size_t gauge, uint64_t peak_bytes)
{
    uint64_t start = levels_of(scope, gauge)->start_bytes;
    return (struct scope_usage){peak_bytes, peak_bytes > start ? peak_bytes - start : 0,
                                (int64_t)(gauge_level(scopes->gauges.list.items[gauge]) - start)};
}
