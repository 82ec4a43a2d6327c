/* The sites of a reading, largest first, with those that read the same merged. One thread. */
#pragma once

#include "report/analysis/fold.h"
#include "report/analysis/moment.h"

struct ranked {
    const char *summary; /* see stack_summary */
    struct holding held; /* blocks may be unknown */
    bool is_estimated;   /* the driver gave no size for some of it */
};

/* Declare it SCOPED. */
NAMED_ARRAY(ranking, struct ranked);

/* Adds a space's sites that hold something and are not ignored. Several spaces, even of several
 * processes, can go into one ranking. */
void ranking_add(struct ranking *ranking, const struct space *space, const struct reading *reading,
                 struct summary_style style);
/* Merges and sorts what was added. */
void ranking_finish(struct ranking *ranking);
