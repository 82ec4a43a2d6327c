/* The process's resident memory: its peak, its latest state and its history. The thread that writes
 * the capture, which alone reads these; docs/resident.md has the method. */
#pragma once

#include "collector/resident/book.h"
#include "collector/resident/limit.h"

#include <stdatomic.h>

struct resident {
    struct surveyor surveyor;
    struct survey surveys[2]; /* the latest, and the one before */
    uint64_t paid_ns;
    int64_t credit_ns, survey_cost_ns, faulted_before_survey;
    bool has_begun;
    atomic_bool has_forked;

    struct book book;
    struct limit limit;
};

enum look {
    LOOK_FIRST,   /* as the process starts: totals only */
    LOOK_ROUTINE, /* what the budget allows */
    LOOK_AT_EXEC, /* totals, and no survey for an image that is in a hurry */
    LOOK_LAST,
};

/* Outside the drain lock. True if the capture has news to write. */
bool resident_look(struct resident *resident, enum look look, bool is_root);
