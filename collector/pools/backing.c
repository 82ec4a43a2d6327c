#include "collector/pools/backing.h"

#include "collector/pools/pools.h"

#include <sys/param.h>

struct fill backing_at(const struct backing *backing, enum mark_id mark)
{
    return backing->space->ledger.marks[mark].epoch > backing->epoch ? backing->now
                                                                     : backing->at[mark];
}

static struct fill *touch(struct backing *backing)
{
    if (backing->epoch != backing->space->ledger.epoch) {
        for (int mark = 0; mark < MARK_COUNT; mark++)
            backing->at[mark] = backing_at(backing, mark);
        backing->epoch = backing->space->ledger.epoch;
    }
    backing->is_changed = true;
    return &backing->now;
}

/* A pool reports a block just after the allocation that made room for it, so a space's peak is best
 * explained by the pool's highest level until that space next changes. */
static void follow_peak(struct backing *backing)
{
    const struct space *space = backing->space;
    const struct mark *peak = &space->ledger.marks[MARK_PEAK];
    if (space->ledger.live.bytes != peak->held.bytes ||
        space->timeline.open.last_ns > peak->time_ns)
        return;
    struct fill *then = &backing->at[MARK_PEAK];
    if (backing->now.used_bytes > then->used_bytes)
        *then = backing->now;
    then->segment_bytes = backing->now.segment_bytes;
    then->told_bytes = MAX(then->told_bytes, backing->now.told_bytes);
}

uint64_t backing_claim(const struct backing *backing, struct fill fill)
{
    return backing->part->owns_segments
               ? fill.segment_bytes
               : MIN(fill.segment_bytes, MAX(fill.told_bytes, fill.used_bytes));
}

void backing_follow_told(struct backing *backing)
{
    touch(backing)->told_bytes = backing->part->told_bytes;
    follow_peak(backing);
}

/* What is charged for a segment's addresses, or NULL. */
static struct block *memory_of(struct block *segment)
{
    struct block *memory =
        segment && segment->origin == ORIGIN_MAPPING ? segment->backing : segment;
    return memory && memory->space ? memory : NULL;
}

static struct backing *backing_in(struct pool_part *part, const struct space *space)
{
    vector_for_each (backing, &part->backings)
        if ((*backing)->space == space)
            return *backing;
    struct backing *backing = heap_alloc(sizeof *backing);
    backing->part = part;
    backing->space = space;
    backing->now.told_bytes = part->told_bytes;
    vector_push(&part->backings, backing);
    return backing;
}

static void log_segment(struct core *core, const struct block *segment, bool is_free)
{
    event_log_add(&core->log, (struct logged_event){
                                  .time_ns = core->time_ns,
                                  .address = segment->node.key,
                                  .bytes = segment->bytes,
                                  .thread = core->thread,
                                  .space = segment->backs->part->space->id,
                                  .scope = core->scope,
                                  .stack = is_free ? segment->free_stack : segment->stack,
                                  .segment = segment_kind_of(segment),
                                  .is_free = is_free,
                              });
}

static void count_site(struct backing *backing, const struct block *memory)
{
    if (!id_table_get(&backing->site_places, memory->site)) {
        vector_push(&backing->sites, (struct backing_site){.site = memory->site});
        id_table_set(&backing->site_places, memory->site, backing->sites.count);
    }
    struct backing_site *site =
        &backing->sites.items[id_table_get(&backing->site_places, memory->site) - 1];
    site->bytes += memory->bytes;
    site->is_changed = true;
}

static void adopt(struct gpu *gpu, struct backing *backing, struct block *segment)
{
    struct block *memory = memory_of(segment);
    if (!memory->backs) {
        memory->backs = backing;
        touch(backing)->segment_bytes += memory->bytes;
        backing->part->segment_bytes += memory->bytes;
        count_site(backing, memory);
    }
    segment->backs = backing;
    log_segment(gpu->core, segment, false);
}

void backing_restore(struct gpu *gpu, struct pool_part *part, struct block *mapping)
{
    const struct block *memory = memory_of(mapping);
    if (!memory || map_take(&part->vacated, mapping->node.key).value != mapping->bytes ||
        (memory->backs && memory->backs->part != part))
        return;
    adopt(gpu, backing_in(part, memory->space), mapping);
    follow_peak(mapping->backs);
}

/* Only mappings join up into one segment. */
static struct block *next_piece(const struct gpu *gpu, const struct block *segment)
{
    struct block *next = blocks_live(&gpu->blocks, BY_ADDRESS, block_end(segment));
    return segment->origin == ORIGIN_MAPPING && next && next->origin == ORIGIN_MAPPING ? next
                                                                                       : NULL;
}

/* A pool may be carved from a block of another. If it lies between that one's blocks instead, the
 * rest of the segment is no longer all cache. */
static bool is_taken(const struct block *memory, const struct pool_block *block)
{
    struct backing *other = memory->backs;
    if (!other || other->part == block->part)
        return false;
    if (!pool_block_at(other->part->pool, block->node.key))
        other->is_shared = other->is_changed = true;
    return true;
}

void backing_attach(struct gpu *gpu, struct pool_block *block)
{
    uint64_t start = block->node.key;
    struct block *first = blocks_live(&gpu->blocks, BY_ADDRESS, start);
    /* So that mapping a large block piece by piece is not quadratic. */
    if (first && block_end(first) - start < block->bytes &&
        !blocks_live(&gpu->blocks, BY_ADDRESS, start + block->bytes - 1))
        return;
    for (struct block *piece = first;; piece = next_piece(gpu, piece)) {
        const struct block *memory = memory_of(piece);
        if (!memory || memory->space != memory_of(first)->space || is_taken(memory, block))
            return;
        if (block_end(piece) - start >= block->bytes)
            break;
    }
    struct backing *backing = first->backs ?: backing_in(block->part, memory_of(first)->space);
    for (struct block *piece = first;; piece = next_piece(gpu, piece)) {
        if (!piece->backs)
            adopt(gpu, backing, piece);
        if (block_end(piece) - start >= block->bytes)
            break;
    }
    bool fills = block->traits & POOL_ROUNDS_SEGMENTS && first->node.key == start &&
                 first->bytes > block->bytes && first->bytes / 2 < block->bytes;
    block->rounding_bytes = fills ? first->bytes - block->bytes : 0;
    block->backing = backing;
    touch(backing)->used_bytes += block->bytes;
    backing->now.rounding_bytes += block->rounding_bytes;
    follow_peak(backing);
}

void backing_detach(struct pool_block *block)
{
    if (!block->backing)
        return;
    touch(block->backing)->used_bytes -= block->bytes;
    block->backing->now.rounding_bytes -= block->rounding_bytes;
    block->backing = NULL;
}

void backing_release(struct gpu *gpu, struct block *segment)
{
    struct pool_part *part = segment->backs->part;
    if (segment->origin != ORIGIN_HANDLE)
        log_segment(gpu->core, segment, true);
    if (segment->origin == ORIGIN_MAPPING)
        map_insert(&part->vacated, segment->node.key)->value = segment->bytes;
    if (segment->space) {
        touch(segment->backs)->segment_bytes -= segment->bytes;
        part->segment_bytes -= segment->bytes;
        part->is_changed = true;
    }
    segment->backs = NULL;
}
