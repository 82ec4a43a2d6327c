/* What a report concludes: each finding has its evidence, a line and a next step. They are the same
 * in every format, and a healthy run has none. One thread. */
#pragma once

#include "report/view/rows.h"

/* In the order of their rank, after the causes of an out-of-memory. */
// clang-format off
#define FINDING_KINDS(X) \
    X(HOST_OOM, host_oom) X(TOO_LARGE, too_large) X(FRAGMENTATION, fragmentation) X(LIMIT, limit) \
    X(NEIGHBOUR, neighbour) X(ERROR, error) X(LEAK, leak) \
    X(COPY_ON_WRITE, copy_on_write) X(RETAINED_HEAP, retained_heap) X(STRAY_CONTEXT, stray_context) \
    X(OPAQUE_POOL, opaque_pool) X(UNFREED, unfreed) X(CHURN, churn)
// clang-format on

enum finding_kind {
#define X(NAME, name) FINDING_##NAME,
    FINDING_KINDS(X)
#undef X
        FINDING_KIND_COUNT
};

enum { MAX_FINDING_LINES = 6 };

/* "asked for at", and a stack's summary. */
struct finding_line {
    const char *lead, *summary;
};

/* Its strings are interned. */
struct finding {
    enum finding_kind kind;
    const struct process *process;
    const char *space;         /* may be NULL */
    int64_t bytes;             /* may be unknown */
    const struct frame *stack; /* of the line to change; may be NULL */
    const char *title, *evidence, *next_step;
    struct finding_line lines[MAX_FINDING_LINES];
    size_t line_count;
    bool is_cause; /* of an out-of-memory */
    /* Other processes have the same finding at the same line, as the ranks of a job do. */
    size_t repeats;
    bool is_repeat;
};

/* The first one after a failure is its cause. Declare it SCOPED. */
NAMED_ARRAY(findings, struct finding);

/* Of the selected processes and spaces, without the ignored sites. */
struct findings run_findings(struct run *run);
/* For a gate on some kinds, bit 1 << kind: none of those is left out for being part of a leak. */
struct findings run_findings_of(struct run *run, unsigned kinds);
const char *finding_kind_name(enum finding_kind kind);
/* The title, with the process if the run has several. Interned. */
const char *finding_heading(const struct finding *finding);
struct row finding_row(const struct finding *finding);
