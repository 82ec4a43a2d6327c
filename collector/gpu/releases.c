#include "collector/gpu/releases.h"

#include "collector/gpu/gpu.h"

struct dropped {
    /* A block that lost its last reference belongs to this release. One that did not may be gone
     * by the time of the outcome, so only its key is kept. */
    struct block *block;
    uint64_t key;
    enum index index;
};

struct release {
    struct memory_action action;
    struct gpu_release request;
    VECTOR(struct dropped) dropped;
    uint32_t context; /* the id of the one that ends, or 0 */
    bool is_suspect;
    struct capture_error error;
};

static bool accepts(enum origin call, enum origin block)
{
    return call == block ||
           (call == ORIGIN_PLAIN &&
            (block == ORIGIN_STREAM_ORDERED || block == ORIGIN_GRAPH || block == ORIGIN_FOREIGN));
}

static void drop_one(struct gpu *gpu, struct release *release, struct block *block)
{
    block_drop(gpu, block, release->action.stack);
    vector_push(&release->dropped, (struct dropped){block->references ? NULL : block,
                                                    block->node.key, origin_index(block->origin)});
}

static void drop_holder(struct gpu *gpu, struct release *release, struct block *block)
{
    drop_one(gpu, release, block);
    if (!block->references && block->backing)
        drop_one(gpu, release, block->backing);
}

static void drop(struct gpu *gpu, struct release *release, struct block *block)
{
    drop_holder(gpu, release, block);
    if (origin_index(block->origin) == BY_ARRAY && !block->bytes)
        blocks_for_each (tile, &gpu->blocks, BY_TILE)
            if (tile->array == block->node.key)
                drop_holder(gpu, release, tile);
}

static void suspect(struct release *release, enum error_kind kind, const struct block *block)
{
    release->is_suspect = true;
    release->error = error_about(kind, release->request.call, release->action.address,
                                 release->action.stack, block);
}

static void drop_block(struct gpu *gpu, struct release *release)
{
    const struct blocks *blocks = &gpu->blocks;
    uint64_t key = release->action.address;
    enum index index = origin_index(release->request.origin);
    struct block *live = blocks_live(blocks, index, key), *freed = blocks_freed(blocks, index, key);
    if (live && live->node.key == key && accepts(release->request.origin, live->origin))
        drop(gpu, release, live);
    else if (live && live->node.key == key)
        suspect(release, ERROR_MISMATCHED_FREE, live);
    else if (!live && freed && freed->node.key == key)
        suspect(release, ERROR_DOUBLE_FREE, freed);
    else
        suspect(release, ERROR_INVALID_FREE, live ? live : freed);
}

static void drop_range(struct gpu *gpu, struct release *release)
{
    const struct blocks *blocks = &gpu->blocks;
    uint64_t start = release->action.address;
    for (struct block *block = blocks_from(blocks, BY_ADDRESS, start);
         block && block->node.key - start < release->action.bytes;
         block = blocks_from(blocks, BY_ADDRESS, block->node.key + 1))
        if (block->origin == ORIGIN_MAPPING)
            drop(gpu, release, block);
}

static void drop_context(struct gpu *gpu, struct release *release, const struct context *context)
{
    if (!context)
        return;
    release->context = context->id;
    for (enum index index = 0; index < INDEX_COUNT; index++)
        blocks_for_each (block, &gpu->blocks, index)
            while (block->context == context->id && block->references)
                drop(gpu, release, block);
}

void release_begin(struct gpu *gpu, const struct memory_action *action,
                   const struct gpu_release *request)
{
    /* A thread that was cancelled inside the driver never reported its outcome. */
    release_commit(gpu);
    struct release *release = heap_alloc(sizeof *release);
    release->action = *action;
    release->request = *request;
    map_insert(&gpu->releases.by_thread, thread_key(gpu->core))->pointer = release;
    const struct devices *devices = &gpu->devices;
    switch (request->target) {
    case RELEASE_BLOCK:
        return drop_block(gpu, release);
    case RELEASE_RANGE:
        return drop_range(gpu, release);
    case RELEASE_CONTEXT:
        return drop_context(gpu, release, context_by_handle(devices, action->address));
    case RELEASE_PRIMARY:
        return drop_context(gpu, release, context_primary(devices, (int)action->address));
    }
}

static struct release *take_release(struct gpu *gpu)
{
    return map_take(&gpu->releases.by_thread, thread_key(gpu->core)).pointer;
}

static void destroy(struct release *release)
{
    vector_deinit(&release->dropped);
    heap_free(release, sizeof *release);
}

static void bury_dropped(struct blocks *blocks, const struct release *release)
{
    vector_for_each (dropped, &release->dropped)
        if (dropped->block)
            block_bury(blocks, dropped->block);
}

void release_commit(struct gpu *gpu)
{
    struct release *release = take_release(gpu);
    if (!release)
        return;
    struct blocks *blocks = &gpu->blocks;
    if (release->context) {
        vector_for_each (dropped, &release->dropped)
            if (dropped->block && dropped->block->space && dropped->block->context)
                resets_add_block(&gpu->resets, dropped->block);
        context_end(gpu, release->context);
    }
    bury_dropped(blocks, release);
    /* The driver accepted a call that we took for the wrong one. */
    if (release->is_suspect && release->error.kind == ERROR_MISMATCHED_FREE) {
        struct block *block =
            blocks_live(blocks, origin_index(release->request.origin), release->action.address);
        if (block && block->stack == release->error.allocation_stack)
            block_free(gpu, block, release->action.stack);
    }
    destroy(release);
}

void release_undo(struct gpu *gpu, bool is_blamed)
{
    struct release *release = take_release(gpu);
    if (!release)
        return;
    for (size_t i = release->dropped.count; i--;) {
        struct dropped dropped = release->dropped.items[i];
        struct block *block =
            dropped.block ? dropped.block : blocks_live(&gpu->blocks, dropped.index, dropped.key);
        if (block)
            block_revive(gpu, block, release->action.stack);
    }
    if (release->is_suspect && is_blamed)
        errors_add(gpu, release->error);
    destroy(release);
}
