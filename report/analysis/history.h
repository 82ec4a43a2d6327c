/* What each of a space's sites held at a series of moments. One thread.
 *
 * Where the event log is whole, the moments are the highest and the last instant of each stretch of
 * the timeline. Otherwise they are the capture's snapshots. */
#pragma once

#include "report/model/model.h"

/* A site that holds something else than at the moment before. */
struct history_change {
    size_t site; /* its place in the space */
    struct holding before, now;
};

struct site_history {
    /* `first` and `count` give each moment's changes, in the order of their sites. */
    ARRAY(struct snapshot) moments;
    ARRAY(struct history_change) changes;
};

/* Keeps about `most` stretches or snapshots, evenly spread; 0 keeps all. */
struct site_history space_history(const struct space *space, size_t most);
/* The same without reading the log. */
struct site_history space_snapshot_history(const struct space *space, size_t most);
void site_history_deinit(struct site_history *history);

#define history_for_each_change(change, history, moment)                                   \
    for (const struct history_change *change = (history)->changes.items + (moment)->first, \
                                     *change##_end = change + (moment)->count;             \
         change < change##_end; change++)

/* Declare it SCOPED. */
NAMED_ARRAY(timeline, struct point);

/* Joins neighbouring points until at most `most` are left, keeping their maxima; 0 joins none. */
struct timeline space_timeline(const struct space *space, size_t most);
