#include "collector/pools/pools.h"

#include "common/capture/limits.h"

enum { MAX_POOLS = 100, POOL_REMEMBERED_FREES = 1024 };
_Static_assert((MAX_POOLS + KIND_COUNT) * (MAX_DEVICES + 1) <= MAX_SPACES &&
                   MAX_DEVICES + 1 <= MAX_CAPTURE_DEVICES,
               "a capture holds every space and device");

struct pool_block {
    uint64_t address, bytes, allocated_ns;
    struct space *space; /* NULL in an unused slot */
    uint32_t site;
    uint32_t free_stack;
};

struct pool {
    char name[MAX_POOL_NAME + 1];
    struct map slots; /* by address */
    VECTOR(struct pool_block) blocks;
    VECTOR(uint32_t) unused;
    struct space *last_space;
    struct pool_block freed[POOL_REMEMBERED_FREES]; /* a circle */
    uint64_t frees;
};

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
    memcpy(pools->last->name, name, strnlen(name, MAX_POOL_NAME));
    vector_push(&pools->list, pools->last);
    return pools->last;
}

static struct space *space_of(struct gpu *gpu, struct pool *pool, int device)
{
    if (!pool->last_space || pool->last_space->device != device)
        pool->last_space = space_get(gpu->core, KIND_POOL, device, pool->name);
    return pool->last_space;
}

/* A map has no key 0, and 0 is a likely id. It shares the key of this unlikely one. */
static uint64_t key_of(uint64_t address)
{
    return address ? address : 0xa5a5a5a55a5a5a5a;
}

static uint32_t pool_block_stack(const struct pool_block *block)
{
    return block->space->ledger.sites.items[block->site].stack;
}

static void take_out(struct gpu *gpu, struct pool *pool, uint32_t slot, uint32_t stack)
{
    struct pool_block *block = &pool->blocks.items[slot];
    space_change(gpu->core, block->space,
                 &(struct change){
                     CHANGE_FREE, false, block->address, {block->bytes, 1}, block->site, stack});
    block->free_stack = stack;
    pool->freed[pool->frees++ % POOL_REMEMBERED_FREES] = *block;
    block->space = NULL;
    vector_push(&pool->unused, slot);
}

/* A pool reports a block just after the device allocation that made room for it, so the device's
 * peak is best explained by the pool's highest level while that peak lasts. */
static void follow_device_peak(const struct core *core, struct space *pool)
{
    if (pool->ledger.live.bytes <= pool->ledger.marks[MARK_DEVICE_PEAK].held.bytes)
        return;
    const struct space *device = space_find(core, KIND_DEVICE, pool->device, NULL);
    if (device && device->ledger.live.bytes == ledger_peak(&device->ledger))
        space_take_mark(core, pool, MARK_DEVICE_PEAK);
}

void pools_allocate(struct pools *pools, const struct memory_action *action,
                    const struct pool_event *event)
{
    struct gpu *gpu = pools->gpu;
    struct pool *pool = pool_named(pools, event->name);
    if (!pool)
        return;
    struct space *space = space_of(gpu, pool, event->device);
    struct map_entry *entry = map_insert(&pool->slots, key_of(action->address));
    if (entry->value)
        take_out(gpu, pool, entry->value - 1, 0);
    if (!pool->unused.count) {
        vector_push(&pool->unused, pool->blocks.count);
        vector_push(&pool->blocks, (struct pool_block){0});
    }
    uint32_t slot = pool->unused.items[--pool->unused.count];
    uint32_t site = ledger_site(&space->ledger, action->stack, event->tag);
    entry->value = slot + 1;
    pool->blocks.items[slot] =
        (struct pool_block){action->address, action->bytes, gpu->core->time_ns, space, site, 0};
    ooms_see_success(gpu, space, action->bytes, action->stack);
    space_change(
        gpu->core, space,
        &(struct change){
            CHANGE_ALLOC, false, action->address, {action->bytes, 1}, site, action->stack});
    follow_device_peak(gpu->core, space);
}

static const struct pool_block *latest_freed(const struct pool *pool, uint64_t address)
{
    for (uint64_t age = 1; age <= pool->frees && age <= POOL_REMEMBERED_FREES; age++) {
        const struct pool_block *block = &pool->freed[(pool->frees - age) % POOL_REMEMBERED_FREES];
        if (block->address == address)
            return block;
    }
    return NULL;
}

static const struct pool_block *live_in_any(const struct pools *pools, uint64_t address)
{
    vector_for_each (pool, &pools->list) {
        const struct map_entry *entry = map_find(&(*pool)->slots, key_of(address));
        if (entry)
            return &(*pool)->blocks.items[entry->value - 1];
    }
    return NULL;
}

static void report_bad_free(const struct pools *pools, const struct pool *pool,
                            const struct memory_action *action)
{
    const struct pool_block *freed = latest_freed(pool, action->address);
    const struct pool_block *block = freed ? freed : live_in_any(pools, action->address);
    enum error_kind kind = block ? ERROR_MISMATCHED_FREE : ERROR_INVALID_FREE;
    struct capture_error error = error_about(freed ? ERROR_DOUBLE_FREE : kind, pool->name,
                                             action->address, action->stack, NULL);
    if (block) {
        error.block_address = block->address;
        error.block_bytes = block->bytes;
        error.allocation_stack = pool_block_stack(block);
        error.free_stack = block->free_stack;
    }
    errors_add(pools->gpu, error);
}

void pools_free(struct pools *pools, const struct memory_action *action,
                const struct pool_event *event)
{
    struct pool *pool = pool_named(pools, event->name);
    if (!pool)
        return;
    uint64_t slot = map_take(&pool->slots, key_of(action->address)).value;
    if (slot)
        take_out(pools->gpu, pool, slot - 1, action->stack);
    else if (event->is_checked)
        report_bad_free(pools, pool, action);
}

struct range {
    struct tree_node node; /* its start */
    uint64_t end;
};

/* The device block at an address, with the VMM mappings that adjoin it. */
static bool find_segment(const struct blocks *blocks, uint64_t address, uint64_t *start,
                         uint64_t *end)
{
    const struct block *block = blocks_live(blocks, BY_ADDRESS, address), *next;
    if (!block)
        return false;
    *start = block->node.key;
    *end = block_end(block);
    if (block->origin != ORIGIN_MAPPING)
        return true;
    while ((next = blocks_live(blocks, BY_ADDRESS, *start - 1)) && next->origin == ORIGIN_MAPPING)
        *start = next->node.key;
    while ((next = blocks_live(blocks, BY_ADDRESS, *end)) && next->origin == ORIGIN_MAPPING)
        *end = block_end(next);
    return true;
}

/* The longest unused stretch of the device blocks that have a used range, or unknown. */
static int64_t largest_gap_between(const struct blocks *blocks, const struct tree *used)
{
    int64_t largest = CAPTURE_UNKNOWN;
    for (struct tree_node *node = tree_ceiling(used, 0); node;) {
        uint64_t at, end;
        if (!find_segment(blocks, node->key, &at, &end)) {
            node = tree_ceiling(used, node->key + 1);
            continue;
        }
        for (;; node = tree_ceiling(used, node->key + 1)) {
            bool is_inside = node && node->key < end;
            int64_t gap = (int64_t)((is_inside ? node->key : end) - at);
            if (gap > largest)
                largest = gap > 0 ? gap : 0;
            if (!is_inside)
                break;
            at = ((struct range *)node)->end;
        }
    }
    return largest;
}

void pools_fail(struct pools *pools, const struct memory_action *action,
                const struct pool_event *event)
{
    struct pool *pool = pool_named(pools, event->name);
    if (!pool)
        return;
    const struct space *space = space_of(pools->gpu, pool, event->device);
    struct oom *oom = ooms_add_pool(pools->gpu, action, space);
    VECTOR(struct range) ranges = {0};
    vector_for_each (block, &pool->blocks) {
        if (block->space != space)
            continue;
        oom_consider_block(oom, (struct capture_oom_block){space->id, block->address, block->bytes,
                                                           block->allocated_ns,
                                                           pool_block_stack(block)});
        if (block->address != UINT64_MAX)
            vector_push(&ranges,
                        (struct range){{.key = block->address}, block->address + block->bytes});
    }
    struct tree used = {0};
    vector_for_each (range, &ranges)
        tree_insert(&used, &range->node);
    oom->record.largest_gap_bytes = largest_gap_between(&pools->gpu->blocks, &used);
    vector_deinit(&ranges);
}
