/* Matches a pool's blocks, by address, to the blocks of CUDA's that they lie in: its segments. A
 * segment belongs to the first pool that places a block in it. Under the drain lock. */
#pragma once

#include "collector/gpu/gpu.h"

struct pool_block;
struct pool_part;

struct fill {
    uint64_t segment_bytes, used_bytes, rounding_bytes;
    uint64_t told_bytes; /* its part's */
};

struct backing_site {
    uint64_t bytes;
    uint32_t site;
    bool is_changed;
};

/* A pool's segments in one space. Like a site, it saves its figures at that space's marks on its
 * next change. */
struct backing {
    struct pool_part *part;
    const struct space *space;
    struct fill now, at[MARK_COUNT];
    uint64_t epoch, written_epoch; /* of that space */
    bool is_shared;                /* another pool has had blocks between this one's */
    bool is_changed;
    VECTOR(struct backing_site) sites;
    struct id_table site_places; /* plus 1 */
};

struct fill backing_at(const struct backing *backing, enum mark_id mark);
/* How much of the segments is the pool's. A program may give it only part of a block. */
uint64_t backing_claim(const struct backing *backing, struct fill fill);
/* After its pool has said what it reserved. */
void backing_follow_told(struct backing *backing);
/* Gives a pool back a mapping that takes the place of one that it lost. */
void backing_restore(struct gpu *gpu, struct pool_part *part, struct block *mapping);
/* Sets the block's backing, if all of it lies in segments that are its pool's or nobody's. */
void backing_attach(struct gpu *gpu, struct pool_block *block);
void backing_detach(struct pool_block *block);
/* For a segment, or the VMM memory behind one, that was released. */
void backing_release(struct gpu *gpu, struct block *segment);

static inline enum segment_kind segment_kind_of(const struct block *segment)
{
    return segment->origin == ORIGIN_MAPPING ? SEGMENT_MAPPED : SEGMENT_ALLOCATED;
}
