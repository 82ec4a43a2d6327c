#include "collector/gpu/blocks.h"

#include "collector/gpu/breakdown.h"
#include "collector/gpu/gpu.h"

enum index origin_index(enum origin origin)
{
    switch (origin) {
    case ORIGIN_ARRAY:
    case ORIGIN_MIPMAP:
        return BY_ARRAY;
    case ORIGIN_HANDLE:
        return BY_HANDLE;
    case ORIGIN_TILE:
        return BY_TILE;
    case ORIGIN_DESCRIPTOR:
        return BY_DESCRIPTOR;
    case ORIGIN_EXTERNAL:
        return BY_EXTERNAL;
    default:
        return BY_ADDRESS;
    }
}

/* The last block that shares a key with the range. Only addresses have an extent. */
static struct block *overlapping(const struct tree *trees, enum index index, uint64_t key,
                                 uint64_t bytes)
{
    bool has_extent = index == BY_ADDRESS;
    uint64_t last = has_extent && bytes ? key + bytes - 1 : key;
    struct block *block = (struct block *)tree_floor(&trees[index], last);
    return block && (block->node.key >= key || (has_extent && block_end(block) > key)) ? block
                                                                                       : NULL;
}

struct block *blocks_live(const struct blocks *blocks, enum index index, uint64_t key)
{
    return overlapping(blocks->live, index, key, 1);
}

struct block *blocks_freed(const struct blocks *blocks, enum index index, uint64_t key)
{
    return overlapping(blocks->freed, index, key, 1);
}

struct block *blocks_from(const struct blocks *blocks, enum index index, uint64_t key)
{
    return (struct block *)tree_ceiling(&blocks->live[index], key);
}

static struct block *rival(const struct tree *trees, const struct block *block)
{
    return overlapping(trees, origin_index(block->origin), block->node.key, block->bytes);
}

static void index_add(struct tree *trees, struct block *block)
{
    tree_insert(&trees[origin_index(block->origin)], &block->node);
    block->is_indexed = true;
}

static void index_remove(struct tree *trees, struct block *block)
{
    if (block->is_indexed)
        tree_remove(&trees[origin_index(block->origin)], &block->node);
    block->is_indexed = false;
}

static void forget_freed_under(struct blocks *blocks, const struct block *block)
{
    for (struct block *old; (old = rival(blocks->freed, block));)
        index_remove(blocks->freed, old);
}

/* Keeps the device's figures in step with a block that comes (1) or goes (-1). */
static void count_on_device(struct gpu *gpu, const struct block *block, int sign)
{
    if (!block->is_imported && !(block->space && block->space->kind == KIND_DEVICE))
        return;
    struct device *device = device_get(gpu, block->device);
    int64_t bytes = sign * (int64_t)block->bytes;
    if (block->is_imported)
        device_import(device, bytes);
    else if (block->origin == ORIGIN_STREAM_ORDERED)
        device->pooled_bytes += bytes;
    else if (block->origin == ORIGIN_GRAPH)
        device->graph_bytes += bytes;
    else if (block->origin == ORIGIN_PLAIN)
        rounding_count(&device->rounding, block->node.key, block->bytes, sign);
    device->has_had_pooled_blocks |= device->pooled_bytes > 0;
    device->has_had_graph_blocks |= device->graph_bytes > 0;
}

static void show(const struct blocks *blocks, struct block *block)
{
    blocks->watcher.see(blocks->watcher.context, block);
}

static void charge(struct gpu *gpu, enum change_type type, const struct block *block,
                   uint32_t stack)
{
    count_on_device(gpu, block, type == CHANGE_FREE ? -1 : 1);
    struct change change = {type, true, block->node.key, {block->bytes, 1}, block->site, stack};
    if (!block->space)
        return;
    bool is_peak = space_change(gpu->core, block->space, &change);
    if (block->space->kind != KIND_DEVICE)
        return;
    if (is_peak)
        breakdown_mark_peak(gpu, device_get(gpu, block->device), block->origin == ORIGIN_GRAPH);
    footprint_follow(gpu, device_get(gpu, block->device));
}

void block_drop(struct gpu *gpu, struct block *block, uint32_t stack)
{
    INVARIANT(block->references);
    if (--block->references)
        return;
    index_remove(gpu->blocks.live, block);
    block->free_stack = stack;
    charge(gpu, CHANGE_FREE, block, stack);
    show(&gpu->blocks, block);
}

/* The driver gave out this block's key, so what had it before was released where we cannot see. */
static void make_room(struct gpu *gpu, const struct block *block)
{
    struct blocks *blocks = &gpu->blocks;
    for (struct block *old; (old = rival(blocks->live, block));) {
        if (old->origin == ORIGIN_HANDLE) {
            /* Mappings may still hold its memory. It stays, under a key that no driver uses. */
            index_remove(blocks->live, old);
            old->node.key = ~(uintptr_t)old;
            index_add(blocks->live, old);
        } else {
            block_free(gpu, old, 0);
        }
    }
    forget_freed_under(blocks, block);
}

void block_revive(struct gpu *gpu, struct block *block, uint32_t stack)
{
    struct blocks *blocks = &gpu->blocks;
    if (block->references++)
        return;
    make_room(gpu, block);
    index_add(blocks->live, block);
    charge(gpu, CHANGE_RESTORE, block, stack);
    show(blocks, block);
}

void block_bury(struct blocks *blocks, struct block *block)
{
    if (blocks->remembered.count < REMEMBERED_FREES)
        vector_push(&blocks->remembered, NULL);
    struct block **slot = &blocks->remembered.items[blocks->frees++ % REMEMBERED_FREES];
    if (*slot) {
        index_remove(blocks->freed, *slot);
        heap_free(*slot, sizeof **slot);
    }
    *slot = block;
    block->backing = NULL;
    /* Another thread may have been given the address while the release was under way. */
    if (block->origin != ORIGIN_FOREIGN && !rival(blocks->live, block)) {
        forget_freed_under(blocks, block);
        index_add(blocks->freed, block);
    }
}

void block_free(struct gpu *gpu, struct block *block, uint32_t stack)
{
    while (block) {
        struct block *backing = block->backing;
        block_drop(gpu, block, stack);
        if (block->references)
            return;
        block_bury(&gpu->blocks, block);
        block = backing;
    }
}

static struct block *place(struct gpu *gpu, struct block value)
{
    make_room(gpu, &value);
    struct block *block = heap_alloc(sizeof *block);
    *block = value;
    block->references = 1;
    block->allocated_ns = gpu->core->time_ns;
    index_add(gpu->blocks.live, block);
    return block;
}

void blocks_allocate(struct gpu *gpu, const struct memory_action *action,
                     const struct gpu_allocation *allocation)
{
    struct blocks *blocks = &gpu->blocks;
    enum origin origin = allocation->origin;
    struct block *same = blocks_live(blocks, origin_index(origin), action->address);
    if (same && origin == ORIGIN_FOREIGN)
        return;
    if (same && same->node.key == action->address && same->origin == origin &&
        allocation->is_imported && origin != ORIGIN_EXTERNAL) {
        same->references++;
        return;
    }
    struct block *block = place(gpu, (struct block){
                                         .node.key = action->address,
                                         .bytes = action->bytes,
                                         .stack = action->stack,
                                         .device = allocation->device,
                                         .origin = origin,
                                         .is_imported = allocation->is_imported,
                                     });
    if (allocation->context)
        block->context = context_owner(gpu, allocation->device, allocation->context)->id;
    /* An array of no size is sparse, and gets its memory from VMM. */
    if (!block->is_imported && origin != ORIGIN_FOREIGN && block->bytes) {
        enum space_kind kind = action->kind;
        block->space =
            space_get(gpu->core, kind, kind == KIND_DEVICE ? block->device : NO_DEVICE, NULL);
        bool is_pooled = origin == ORIGIN_STREAM_ORDERED || origin == ORIGIN_GRAPH;
        block->site = ledger_site(&block->space->ledger, action->stack,
                                  allocation->is_estimated ? TAG_ESTIMATED
                                  : is_pooled              ? TAG_POOLED
                                                           : TAG_NONE);
        blocks->allocations_total += kind != KIND_PINNED;
        resets_see_work(&gpu->resets, block->device);
        ooms_see_success(gpu, block->space, block->bytes, action->stack);
    }
    charge(gpu, CHANGE_ALLOC, block, action->stack);
}

void blocks_hold(struct gpu *gpu, const struct memory_action *action, const struct gpu_hold *hold)
{
    /* Memory that we do not know, such as a multicast object's, still makes addresses valid. */
    struct block *backing = blocks_live(&gpu->blocks, BY_HANDLE, hold->handle);
    if (backing)
        backing->references++;
    /* An imported handle shows its size only when it is mapped. */
    if (backing && backing->is_imported && action->bytes > backing->bytes) {
        device_import(device_get(gpu, backing->device), action->bytes - backing->bytes);
        backing->bytes = action->bytes;
    }
    struct block *holder = place(gpu, (struct block){
                                          .node.key = action->address,
                                          .bytes = action->bytes,
                                          .backing = backing,
                                          .array = hold->array,
                                          .stack = action->stack,
                                          .device = backing ? backing->device : NO_DEVICE,
                                          .origin = hold->origin,
                                      });
    show(&gpu->blocks, holder);
}

void blocks_retain(struct gpu *gpu, uint64_t handle)
{
    struct block *block = blocks_live(&gpu->blocks, BY_HANDLE, handle);
    if (block)
        block->references++;
}
