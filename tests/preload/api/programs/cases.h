/* What the programs of this folder share. Each runs the case that its argument names, and checks
 * the API's answers against its own arithmetic. */
#pragma once

#include <gpumemtrace.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((int64_t)1 << 20)
#define APART static __attribute__((noinline))

#define EXPECT(actual, expected) expect(__LINE__, #actual, (int64_t)(actual), (int64_t)(expected))
#define OK(call) EXPECT(call, 0)

static inline void expect(int line, const char *what, int64_t actual, int64_t expected)
{
    if (actual == expected)
        return;
    fprintf(stderr, "line %d: %s is %" PRId64 ", not %" PRId64 "\n", line, what, actual, expected);
    exit(1);
}

#define CASE(name)                                 \
    if (argc > 1 && strcmp(argv[1], #name) == 0) { \
        name();                                    \
        return 0;                                  \
    }

/* Blocks of the pool "p" are the program's alone, so their figures are exact. */
#define TAKE(id, bytes) OK(gpumemtrace_track_allocation("p", id, bytes, 0, 0))
#define GIVE(id) OK(gpumemtrace_track_deallocation("p", id))

static inline uint64_t open_scope(const char *label)
{
    uint64_t scope = 0;
    OK(gpumemtrace_scope_start(label, &scope));
    return scope;
}

static inline struct gpumemtrace_usage usage_of(uint64_t scope, const char *space)
{
    struct gpumemtrace_usage usage = {.size = sizeof usage};
    OK(gpumemtrace_scope_read(scope, space, &usage));
    return usage;
}

static inline struct gpumemtrace_stats stats_of(const char *space)
{
    struct gpumemtrace_stats stats = {.size = sizeof stats};
    OK(gpumemtrace_memory_stats(space, &stats));
    return stats;
}

static inline struct gpumemtrace_session_report stop_session(uint64_t session)
{
    struct gpumemtrace_session_report report = {.size = sizeof report};
    OK(gpumemtrace_session_stop(session, &report));
    return report;
}

static inline void await_child(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    OK(status);
}
