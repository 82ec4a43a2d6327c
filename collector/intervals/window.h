/* What one session notes about one space. Levels are read from the space's own ledger: the window
 * adds only a mark of its own, in the manner of ledger.h, and the ages of its blocks. Under the
 * drain lock. Times are from the session's start. */
#pragma once

#include "collector/base/tree.h"
#include "collector/core/space.h"

enum { SIZE_CLASSES = 64, UNDOABLE_FREES = 256 };

/* A site that changed in the window. */
struct window_site {
    struct holding at_peak; /* valid while `epoch` is the peak's */
    uint64_t epoch;
    struct holding allocated, surviving;
    uint32_t site;
};

/* A block that was allocated in the window and is live; of a mapping, one piece. */
struct survivor {
    struct tree_node node; /* the key is its address */
    struct holding amount;
    uint64_t born_ns;
    uint32_t site;
};

struct lifetimes {
    double total_ns;
    uint64_t blocks, short_lived_blocks;
};

struct undoable_free {
    uint64_t address, born_ns, freed_ns;
    bool is_pending, was_survivor;
};

struct window {
    const struct space *space;
    uint64_t short_lived_ns;
    uint64_t start_bytes, frees;
    struct mark peak;
    struct holding allocated, sizes[SIZE_CLASSES];
    struct lifetimes lifetimes;
    struct timeline timeline;
    VECTOR(struct window_site) sites;
    struct map site_places;
    struct tree survivors;
    VECTOR(struct undoable_free) undoable; /* a circle */
    uint64_t undoable_total;
};

/* The space has not changed since the session's start. */
struct window *window_create(const struct space *space, uint64_t short_lived_ns);
void window_destroy(struct window *window);

/* Each is called before the ledger changes. */
void window_alloc(struct window *window, const struct change *change, uint64_t time_ns);
void window_free(struct window *window, const struct change *change, uint64_t time_ns,
                 bool may_fail);
void window_restore(struct window *window, const struct change *change, uint64_t time_ns);

/* Any site of the ledger, with `at_peak` valid. */
struct window_site window_site(const struct window *window, uint32_t site);
/* The survivor with the next higher address, or the first for NULL. */
struct survivor *window_next_survivor(const struct window *window, const struct survivor *previous);

static inline uint64_t lifetimes_mean_ns(const struct lifetimes *lifetimes)
{
    bool has_mean = lifetimes->blocks && lifetimes->total_ns > 0;
    return has_mean ? (uint64_t)(lifetimes->total_ns / (double)lifetimes->blocks) : 0;
}
