/* The larger sites of the spaces that can be resident, and where their blocks lie. Under the drain
 * lock, but for holders_find. */
#pragma once

#include "collector/gpu/gpu.h"
#include "collector/host/blocks.h"
#include "collector/host/mappings.h"

/* Where the blocks are on record. */
struct tracked {
    struct core *core;
    const struct host_blocks *host;
    const struct mappings *mappings;
    const struct gpu *gpu;
};

/* A site; or the smaller sites of one kind together. */
struct holder {
    enum space_kind kind;
    uint32_t site, stack; /* SMALLER_SITES and 0 for those */
    bool is_shared;       /* the kernel counts its pages as shared memory */
    int64_t held_bytes, blocks;
    int64_t placed_bytes; /* the part whose addresses were listed */
    int64_t resident_bytes;
    int64_t sampled_bytes, untouched_bytes; /* of a sample of its small blocks */
    int64_t freed_bytes;                    /* so far, even if the rest is about a past peak */
};

#define SMALLER_SITES UINT32_MAX

/* Zero is empty. */
struct holders {
    VECTOR(struct holder) list;
    struct map places; /* in the list, by kind and site */
    bool is_past;      /* they are those of a peak that is over */
    /* The small blocks that the heap has lost since its peak, and when that was. */
    int64_t fallen_bytes;
    uint64_t heap_peak_ns;
};

/* What the spaces hold in all. */
int64_t tracked_bytes(const struct tracked *tracked);
/* Lists what each space holds now; or held at its peak, if its bit 1 << kind is in `peak_kinds`. */
void holders_list(struct holders *holders, const struct tracked *tracked, unsigned peak_kinds);
/* Lists the pinned blocks, then the large host blocks, then the mappings, and adds each to its
 * holder's placed_bytes. A block that is registered with CUDA is in two of those. */
void holders_place(struct holders *holders, const struct tracked *tracked,
                   struct host_ranges *ranges);
/* NULL if the site is not listed by itself. */
struct holder *holders_find(const struct holders *holders, enum space_kind kind, uint32_t site);
/* The holder that a range is part of. */
struct holder *holders_of(const struct holders *holders, const struct host_range *range);
void holders_deinit(struct holders *holders);
