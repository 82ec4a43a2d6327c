/* What grew and shrank between two runs. One thread.
 *
 * Sites are matched by their functions and files, which survive a rebuild. */
#pragma once

#include "report/view/ranking.h"

enum { BEFORE, AFTER, SIDES };

/* The spaces of one name, summed over each run's processes, at one moment. */
struct comparison {
    struct site_table changes; /* its strings are the later run's */
    const char *space;
    struct moment moment;
    int64_t bytes[SIDES], ledgers[SIDES];
    bool is_sampled;
};

/* Declare it SCOPED. */
struct comparisons {
    ARRAY(struct comparison) tables; /* of the spaces that held something */
    size_t spaces;                   /* all that were compared */
};

/* Open both runs without --space, since a space that only one has is a difference. */
struct comparisons compare_runs(struct run runs[SIDES], const struct filters *filters);
