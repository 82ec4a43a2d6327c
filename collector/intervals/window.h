/* A session's copy of one space: a space of its own whose time, counts and peak begin with the
 * session, and the ages of its blocks. A site is copied at its first change, so a window costs
 * nothing for those that stand still. Under the drain lock. */
#pragma once

#include "collector/base/tree.h"
#include "collector/core/space.h"

enum { SIZE_CLASSES = 64, UNDOABLE_FREES = 256 };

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
    const struct space *source;
    struct space space;
    uint64_t start_bytes, short_lived_ns;
    struct holding sizes[SIZE_CLASSES];
    struct lifetimes lifetimes;
    struct tree survivors;
    VECTOR(struct holding) surviving;      /* by site */
    VECTOR(struct undoable_free) undoable; /* a circle */
    uint64_t undoable_total;
};

/* The source has not changed since the session's start. */
struct window *window_create(const struct space *source, uint32_t id, uint64_t short_lived_ns);
void window_destroy(struct window *window);
/* Call it before the source changes. The time is from the session's start. */
void window_change(struct window *window, struct change change, uint64_t time_ns);
/* Copies the sites that have stood still, after which the window needs its source no more. */
void window_complete(struct window *window);
/* The survivor with the next higher address, or the first for NULL. */
struct survivor *window_next_survivor(const struct window *window, const struct survivor *previous);

static inline uint64_t lifetimes_mean_ns(const struct lifetimes *lifetimes)
{
    bool has_mean = lifetimes->blocks && lifetimes->total_ns > 0;
    return has_mean ? (uint64_t)(lifetimes->total_ns / (double)lifetimes->blocks) : 0;
}
