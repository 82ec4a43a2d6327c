/* Matches the sites of two runs, and gives those that hold more or less. One thread. */
#pragma once

#include "report/analysis/moment.h"
#include "report/view/alignment.h"

struct site_change {
    const char *summary;        /* with the later run's lines, if that has the site */
    const struct frame *stack;  /* likewise */
    int side;                   /* whose those are */
    struct holding held[SIDES]; /* blocks may be unknown */
    uint64_t key, inner_key;
};

/* Declare it SCOPED. */
NAMED_ARRAY(site_changes, struct site_change);

/* Adds the sites that hold something and are not ignored. */
void changes_add(struct site_changes *changes, struct alignment *alignment, int side,
                 const struct space *space, const struct reading *reading);
/* Leaves those that changed, from the largest gain to the largest loss. */
void changes_finish(struct site_changes *changes, struct run runs[SIDES]);

static inline struct holding change_growth(const struct site_change *change)
{
    struct holding before = change->held[BEFORE], after = change->held[AFTER];
    bool is_counted = before.blocks != UNKNOWN && after.blocks != UNKNOWN;
    return (struct holding){after.bytes - before.bytes,
                            is_counted ? after.blocks - before.blocks : UNKNOWN};
}

/* Whether it is among the `rows` largest gains, or losses, of finished changes. */
static inline bool change_is_listed(const struct site_changes *changes,
                                    const struct site_change *change, size_t rows)
{
    size_t place = change - changes->items;
    return (change_growth(change).bytes > 0 ? place : changes->count - 1 - place) < rows;
}
