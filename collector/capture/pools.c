/* The records of pools. */
#include "collector/capture/records.h"

/* It bounds what the last update costs. */
enum { MAX_LAYOUT_BLOCKS = 1 << 16 };

static void put_fill(struct update *update, const struct backing *backing, int mark,
                     struct fill fill)
{
    UPDATE_PUT(update, BACKING, backing, backing->part->space->id, backing->space->id, mark,
               fill.segment_bytes, backing->is_shared ? CAPTURE_UNKNOWN : (int64_t)fill.used_bytes,
               fill.rounding_bytes, backing_claim(backing, fill));
}

static void put_backing(struct update *update, struct backing *backing)
{
    /* A mark of its space changes its figures too. */
    uint64_t epoch = backing->space->ledger.epoch;
    backing->is_changed |= backing->written_epoch != epoch;
    backing->written_epoch = epoch;
    if (!update_takes_at_once(update, &backing->is_changed))
        return;
    put_fill(update, backing, BREAKDOWN_AT_END, backing->now);
    for (int mark = 0; mark < MARK_COUNT; mark++)
        if (backing->space->ledger.marks[mark].epoch)
            put_fill(update, backing, mark, backing_at(backing, mark));
    vector_for_each (site, &backing->sites)
        if (update_takes_at_once(update, &site->is_changed))
            UPDATE_PUT(update, BACKING_SITE, backing_site, backing->part->space->id,
                       backing->space->id, site->site, site->bytes);
}

static void put_part(struct update *update, struct pool_part *part)
{
    vector_for_each (backing, &part->backings)
        put_backing(update, *backing);
    if (!update_takes_at_once(update, &part->is_changed))
        return;
    if (part_knows_reserved(part))
        UPDATE_PUT(update, POOL, pool, part->space->id, part_reserved(part),
                   part->reserved_peak_bytes, false);
    if (part->unmapped)
        UPDATE_PUT(update, POOL, pool, part->unmapped->id, CAPTURE_UNKNOWN, CAPTURE_UNKNOWN, true);
}

void put_pools(struct update *update, struct pools *pools)
{
    pools_for_each_part (part, pools)
        put_part(update, *part);
}

/* False once there is no room. */
static bool put_placed(struct update *update, struct capture_layout_block record, size_t *room)
{
    record.stack = update_stack(update, record.stack);
    update_put(update, RECORD_LAYOUT_BLOCK, &record);
    return --*room;
}

void put_layout(struct update *update, const struct pools *pools)
{
    if (!pools->list.count)
        return;
    update->payer = PAYER_NOBODY;
    UPDATE_PUT(update, LAYOUT, layout, pools->gpu->core->time_ns);
    size_t room = MAX_LAYOUT_BLOCKS;
    blocks_for_each (segment, &pools->gpu->blocks, BY_ADDRESS)
        if (segment->backs &&
            !put_placed(update,
                        (struct capture_layout_block){segment->backs->part->space->id,
                                                      segment_kind_of(segment), segment->node.key,
                                                      segment->bytes, segment->allocated_ns,
                                                      segment->stack},
                        &room))
            return;
    vector_for_each (pool, &pools->list)
        pool_for_each_block (block, *pool, pool_block_from(*pool, 0))
            if (block->backing && !put_placed(update,
                                              (struct capture_layout_block){
                                                  block->space->id, NO_SEGMENT, block->node.key,
                                                  block->bytes, block->allocated_ns, block->stack},
                                              &room))
                return;
}
