#include "collector/pools/pools.h"

#include "common/capture/limits.h"
#include "common/text.h"

#include <sys/param.h>

enum { MAX_POOLS = 100 };
_Static_assert((MAX_POOLS + KIND_COUNT) * (MAX_DEVICES + 1) <= MAX_SPACES &&
                   MAX_DEVICES + 1 <= MAX_CAPTURE_DEVICES,
               "a capture holds every space and device");

/* Finds or adds a pool. NULL when there are too many. */
static struct pool *pool_named(struct pools *pools, const char *name)
{
    if (pools->last && strcmp(pools->last->name, name) == 0)
        return pools->last;
    vector_for_each (pool, &pools->list)
        if (strcmp((*pool)->name, name) == 0)
            return pools->last = *pool;
    if (pools->list.count == MAX_POOLS) {
        core_note(pools->gpu->core, 1 << KIND_POOL,
                  "More than 100 pools were named; the later ones were left out.");
        return NULL;
    }
    pools->last = heap_alloc(sizeof *pools->last);
    memcpy(pools->last->name, name, strnlen(name, sizeof pools->last->name - 1));
    vector_push(&pools->list, pools->last);
    return pools->last;
}

struct pool_part *pools_part(struct pools *pools, const char *name, int device)
{
    struct pool *pool = pool_named(pools, name);
    if (!pool)
        return NULL;
    vector_for_each (part, &pool->parts)
        if ((*part)->space->device == device)
            return *part;
    struct pool_part *part = heap_alloc(sizeof *part);
    part->pool = pool;
    part->space = space_get(pools->gpu->core, KIND_POOL, device, pool->name);
    vector_push(&pool->parts, part);
    return part;
}

static struct pool_block *block_named(const struct pool *pool, uint64_t id)
{
    struct pool_block *block = pool_block_from(pool, id);
    return block && block->node.key == id ? block : NULL;
}

static void follow_reserved(struct pool_part *part)
{
    part->reserved_peak_bytes = MAX(part->reserved_peak_bytes, part_reserved(part));
    part->is_changed = true;
}

static void charge(struct core *core, const struct pool_block *block, enum change_type type,
                   uint32_t stack)
{
    space_change(
        core, block->space,
        &(struct change){type, false, block->node.key, {block->bytes, 1}, block->site, stack});
    follow_reserved(block->part);
}

static void enter(struct core *core, struct pool_block *block, struct space *space,
                  enum change_type type)
{
    block->space = space;
    block->epoch = space->ledger.epoch;
    block->site = ledger_site(&space->ledger, block->stack, block->tag);
    charge(core, block, type, block->stack);
}

/* The block stays readable until the next allocation. */
static void take_out(struct pools *pools, struct pool_block *block, uint32_t stack)
{
    struct pool *pool = block->part->pool;
    pools->watcher.see_departure(pools->watcher.context, block, true);
    backing_detach(block);
    charge(pools->gpu->core, block, CHANGE_FREE, stack);
    tree_remove(&pool->blocks, &block->node);
    block->free_stack = stack;
    pool->freed[pool->frees++ % POOL_REMEMBERED_FREES] = *block;
    vector_push(&pools->spare, block);
}

void pools_allocate(struct pools *pools, const struct memory_action *action,
                    const struct pool_event *event)
{
    struct gpu *gpu = pools->gpu;
    struct pool_part *part = pools_part(pools, event->name, event->device);
    if (!part)
        return;
    part->owns_segments = event->traits & POOL_OWNS_SEGMENTS;
    struct pool_block *block = block_named(part->pool, action->address);
    if (block)
        take_out(pools, block, 0);
    block =
        pools->spare.count ? pools->spare.items[--pools->spare.count] : heap_alloc(sizeof *block);
    *block = (struct pool_block){.node.key = action->address,
                                 .bytes = action->bytes,
                                 .allocated_ns = gpu->core->time_ns,
                                 .part = part,
                                 .stack = action->stack,
                                 .tag = event->tag,
                                 .traits = event->traits};
    tree_insert(&part->pool->blocks, &block->node);
    ooms_see_success(gpu, part->space, action->bytes, action->stack);
    backing_attach(gpu, block);
    enter(gpu->core, block, part->space, CHANGE_ALLOC);
}

static const struct pool_block *latest_freed(const struct pool *pool, uint64_t id)
{
    for (uint64_t age = 1; age <= pool->frees && age <= POOL_REMEMBERED_FREES; age++) {
        const struct pool_block *block = &pool->freed[(pool->frees - age) % POOL_REMEMBERED_FREES];
        if (block->node.key == id)
            return block;
    }
    return NULL;
}

static void report_bad_free(const struct pools *pools, const struct pool *pool,
                            const struct memory_action *action)
{
    const struct pool_block *freed = latest_freed(pool, action->address), *block = freed;
    vector_for_each (other, &pools->list)
        block = block ?: block_named(*other, action->address);
    enum error_kind kind = block ? ERROR_MISMATCHED_FREE : ERROR_INVALID_FREE;
    struct capture_error error = error_about(freed ? ERROR_DOUBLE_FREE : kind, pool->name,
                                             action->address, action->stack, NULL);
    if (block) {
        error.block_address = block->node.key;
        error.block_bytes = block->bytes;
        error.allocation_stack = block->stack;
        error.free_stack = block->free_stack;
    }
    errors_add(pools->gpu, error);
}

void pools_free(struct pools *pools, const struct memory_action *action,
                const struct pool_event *event)
{
    struct pool *pool = pool_named(pools, event->name);
    struct pool_block *block = pool ? block_named(pool, action->address) : NULL;
    if (block)
        take_out(pools, block, action->stack);
    else if (pool && event->traits & POOL_CHECKS_FREES)
        report_bad_free(pools, pool, action);
}

void pools_reserve(struct pools *pools, const struct memory_action *action,
                   const struct pool_event *event)
{
    struct pool_part *part = pools_part(pools, event->name, event->device);
    if (!part)
        return;
    part->told_bytes = action->bytes;
    part->has_told = true;
    vector_for_each (backing, &part->backings)
        backing_follow_told(*backing);
    follow_reserved(part);
}

static struct space *unmapped_space(struct pools *pools, struct pool_part *part)
{
    if (!part->unmapped) {
        TEXT_BUFFER(name, sizeof part->pool->name);
        text_format(&name, "%s" UNMAPPED_SUFFIX, part->pool->name);
        struct pool_part *twin = pools_part(pools, name.bytes, part->space->device);
        part->unmapped = twin ? twin->space : NULL;
    }
    return part->unmapped;
}

static void move(struct pools *pools, struct pool_block *block, struct space *to,
                 enum change_type type, uint32_t stack)
{
    pools->watcher.see_departure(pools->watcher.context, block, false);
    charge(pools->gpu->core, block, CHANGE_FREE, stack);
    enter(pools->gpu->core, block, to, type);
}

static struct pool_block *first_in(const struct pool *pool, const struct block *segment)
{
    return pool_block_at(pool, segment->node.key) ?: pool_block_from(pool, segment->node.key);
}

static void evict_blocks(struct pools *pools, const struct block *segment)
{
    struct pool_part *part = segment->backs->part;
    pool_for_each_block (block, part->pool, first_in(part->pool, segment)) {
        if (block->node.key >= block_end(segment))
            break;
        if (block->backing != segment->backs)
            continue;
        backing_detach(block);
        if (segment->origin == ORIGIN_MAPPING && unmapped_space(pools, part))
            move(pools, block, part->unmapped, CHANGE_ALLOC, segment->free_stack);
        else if (block->traits & POOL_ENDS_WITH_SEGMENTS)
            take_out(pools, block, segment->free_stack);
    }
}

static void resettle_blocks(struct pools *pools, struct pool *pool, struct block *segment)
{
    /* Any pool unmaps idle memory, whose addresses may then go to anyone. One that has slept takes
     * its idle segments back too. */
    vector_for_each (part, &pool->parts) {
        if ((*part)->unmapped && segment->origin == ORIGIN_MAPPING && !segment->backs) {
            backing_restore(pools->gpu, *part, segment);
            follow_reserved(*part);
        }
    }
    pool_for_each_block (block, pool, first_in(pool, segment)) {
        if (block->node.key >= block_end(segment))
            break;
        /* An id that outlived its segment says nothing of a later one. */
        if (!block->backing &&
            (block->space != block->part->space || block->allocated_ns >= segment->allocated_ns))
            backing_attach(pools->gpu, block);
        if (block->backing && block->space != block->part->space)
            move(pools, block, block->part->space, CHANGE_RESTORE, segment->stack);
    }
}

static void watch_block(void *context, struct block *block)
{
    struct pools *pools = context;
    bool has_addresses = origin_index(block->origin) == BY_ADDRESS;
    if (block->references && has_addresses) {
        vector_for_each (pool, &pools->list)
            resettle_blocks(pools, *pool, block);
    } else if (!block->references && block->backs) {
        if (has_addresses)
            evict_blocks(pools, block);
        backing_release(pools->gpu, block);
    }
}

void pools_init(struct pools *pools, struct gpu *gpu)
{
    *pools = (struct pools){.gpu = gpu};
    gpu->blocks.watcher = (struct block_watcher){watch_block, pools};
}

static void check_backing(const struct blocks *blocks, const struct backing *backing)
{
    struct fill fill = {.told_bytes = backing->part->told_bytes};
    for (enum index index = 0; index < INDEX_COUNT; index++)
        blocks_for_each (block, blocks, index)
            fill.segment_bytes += block->backs == backing && block->space ? block->bytes : 0;
    pool_for_each_block (block, backing->part->pool, pool_block_from(backing->part->pool, 0)) {
        fill.used_bytes += block->backing == backing ? block->bytes : 0;
        fill.rounding_bytes += block->backing == backing ? block->rounding_bytes : 0;
    }
    INVARIANT(memcmp(&fill, &backing->now, sizeof fill) == 0);
}

void pools_check(const struct pools *pools)
{
    pools_for_each_part (part, pools)
        vector_for_each (backing, &(*part)->backings)
            check_backing(&pools->gpu->blocks, *backing);
}
