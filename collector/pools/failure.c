#include "collector/pools/failure.h"

#include <sys/param.h>

/* One block of CUDA's, or a run of mappings, with the blocks that a pool has in it. */
struct stretch {
    uint64_t start, end;
    uint64_t used_bytes, blocks, largest_gap_bytes;
    bool is_mapped;
};

#define stretch_for_each_block(block, stretch, part)                                       \
    for (const struct pool_block *block = pool_block_from((part)->pool, (stretch)->start); \
         block && block->node.key < (stretch)->end;                                        \
         block = pool_block_from((part)->pool, block->node.key + 1))

static bool is_segment_of(const struct block *block, const struct pool_part *part)
{
    return block && block->backs && block->backs->part == part;
}

static bool joins(const struct block *piece, const struct pool_part *part)
{
    return piece && piece->origin == ORIGIN_MAPPING &&
           (!piece->backs || is_segment_of(piece, part));
}

static struct stretch measure(const struct blocks *blocks, const struct block *segment,
                              const struct pool_part *part)
{
    struct stretch stretch = {segment->node.key, block_end(segment),
                              .is_mapped = segment->origin == ORIGIN_MAPPING};
    const struct block *piece;
    while (stretch.is_mapped &&
           joins(piece = blocks_live(blocks, BY_ADDRESS, stretch.start - 1), part))
        stretch.start = piece->node.key;
    while (stretch.is_mapped && joins(piece = blocks_live(blocks, BY_ADDRESS, stretch.end), part))
        stretch.end = block_end(piece);
    uint64_t at = stretch.start;
    stretch_for_each_block (block, &stretch, part) {
        if (block->node.key > at)
            stretch.largest_gap_bytes = MAX(stretch.largest_gap_bytes, block->node.key - at);
        at = MAX(at, block->node.key + block->bytes + block->rounding_bytes);
        stretch.used_bytes += block->bytes + block->rounding_bytes;
        stretch.blocks++;
    }
    if (stretch.end > at)
        stretch.largest_gap_bytes = MAX(stretch.largest_gap_bytes, stretch.end - at);
    return stretch;
}

/* All of a segment's blocks must go before it can, so they share the blame evenly. */
static void blame(struct capture_oom_survivor *by_site, const struct stretch *stretch,
                  const struct pool_part *part)
{
    stretch_for_each_block (block, stretch, part) {
        if (block->space != part->space)
            continue;
        struct capture_oom_survivor *site = &by_site[block->site];
        site->stack = block->stack;
        site->blocks++;
        site->bytes += (int64_t)block->bytes;
        site->idle_bytes += (int64_t)((stretch->end - stretch->start - stretch->used_bytes) /
                                      MAX(stretch->blocks, 1));
    }
}

static void keep_the_worst(struct oom *oom, struct capture_oom_survivor *by_site, size_t count)
{
    while (count && oom->survivor_count < OOM_SURVIVORS) {
        struct capture_oom_survivor *worst = by_site;
        for (size_t site = 1; site < count; site++)
            worst = by_site[site].idle_bytes > worst->idle_bytes ? &by_site[site] : worst;
        if (!worst->idle_bytes)
            return;
        oom->survivors[oom->survivor_count++] = *worst;
        worst->idle_bytes = 0;
    }
}

static void survey_segments(struct oom *oom, const struct blocks *blocks,
                            const struct pool_part *part)
{
    size_t sites = part->space->ledger.sites.count;
    struct capture_oom_survivor *survivors = heap_alloc(sites * sizeof *survivors);
    uint64_t surveyed = 0;
    blocks_for_each (segment, blocks, BY_ADDRESS) {
        if (segment->node.key < surveyed || !is_segment_of(segment, part))
            continue;
        struct stretch stretch = measure(blocks, segment, part);
        surveyed = stretch.end;
        oom->record.largest_gap_bytes =
            MAX(oom->record.largest_gap_bytes, (int64_t)stretch.largest_gap_bytes);
        /* Of mappings, a pool can give back the unused ones whatever lies beside them. */
        if (!stretch.is_mapped && stretch.used_bytes < (stretch.end - stretch.start) / 2)
            blame(survivors, &stretch, part);
    }
    keep_the_worst(oom, survivors, sites);
    heap_free(survivors, sites * sizeof *survivors);
}

void pools_fail(struct pools *pools, const struct memory_action *action,
                const struct pool_event *event)
{
    const struct pool_part *part = pools_part(pools, event->name, event->device);
    if (!part)
        return;
    struct oom *oom = ooms_add_pool(pools->gpu, action, part->space);
    if (part_knows_reserved(part))
        oom->record.reserved_bytes = (int64_t)part_reserved(part);
    pool_for_each_block (block, part->pool, pool_block_from(part->pool, 0))
        if (block->space == part->space)
            oom_consider_block(oom, (struct capture_oom_block){part->space->id, block->node.key,
                                                               block->bytes, block->allocated_ns,
                                                               block->stack});
    bool has_whole_segments = part->backings.count;
    vector_for_each (backing, &part->backings)
        has_whole_segments &=
            backing_claim(*backing, (*backing)->now) == (*backing)->now.segment_bytes;
    if (has_whole_segments)
        survey_segments(oom, &pools->gpu->blocks, part);
}
