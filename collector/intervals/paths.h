/* The nested paths of scopes, in bounded number, each with the merged figures of its scopes. Under
 * the drain lock. Zero is empty. Ids count from 1, and 0 is "none". */
#pragma once

#include "collector/base/map.h"
#include "collector/base/vector.h"
#include "collector/intervals/interval.h"

/* Past EXACT_PATHS, the numbers in a new label become '#'. Past MAX_PATHS, new labels share one
 * path. A scope nested deeper than MAX_PATH_DEPTH becomes its parent's sibling. */
enum { EXACT_PATHS = 2000, MAX_PATHS = 4000, MAX_PATH_DEPTH = 64 };
_Static_assert(MAX_PATHS < 1 << 15, "a logged event holds a path's id");

/* Of any number of scopes. */
struct scope_totals {
    uint64_t count, total_ns;
    VECTOR(struct usage) usage; /* by level; later levels are all 0 */
};

struct path {
    char *label;
    uint32_t parent, depth;
    struct scope_totals ended;
    bool is_changed;
    int64_t written_open_ns; /* the open_since_ns that the capture has */
};

struct paths {
    VECTOR(struct path) list;
    struct map ids; /* by a hash of parent and label, or the next free key after it */
};

/* Finds or adds a path. Adding moves the paths. */
uint32_t paths_get(struct paths *paths, uint32_t parent, const char *label);
/* Merges as repeats of a label do: highest peaks, summed delta. */
void scope_totals_add(struct scope_totals *totals, size_t level, struct usage usage);

static inline struct path *path_of(const struct paths *paths, uint32_t id)
{
    return &paths->list.items[id - 1];
}
