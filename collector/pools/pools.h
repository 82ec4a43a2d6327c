/* The blocks of named pools, which sub-allocators carve out of other memory. Under the drain lock.
 */
#pragma once

#include "collector/gpu/gpu.h"
#include "collector/pools/backing.h"
#include "common/pool_names.h"

enum { POOL_REMEMBERED_FREES = 1024 };

struct pool_block {
    struct tree_node node; /* the key is its id, which may be its address */
    uint64_t bytes, rounding_bytes, allocated_ns;
    uint64_t epoch;        /* of its space's ledger, before it entered */
    struct tensor *tensor; /* the watcher's */
    struct pool_part *part;
    struct space *space;     /* its part's, or that part's `unmapped` */
    struct backing *backing; /* NULL unless it lies in its pool's segments */
    uint32_t site, stack, free_stack;
    uint8_t tag, traits;
};

/* A pool on one device. */
struct pool_part {
    struct pool *pool;
    struct space *space;
    struct space *unmapped; /* NULL until a block has lost its memory */
    VECTOR(struct backing *) backings;
    struct map vacated;  /* by address: the size of each segment that was unmapped */
    uint64_t told_bytes; /* what it said it had reserved */
    uint64_t segment_bytes, reserved_peak_bytes;
    bool owns_segments, has_told, is_changed;
};

struct pool {
    char name[MAX_POOL_NAME + sizeof UNMAPPED_SUFFIX];
    struct tree blocks;
    VECTOR(struct pool_part *) parts;
    struct pool_block freed[POOL_REMEMBERED_FREES]; /* a circle */
    uint64_t frees;
};

/* It is told before a block leaves its space. */
struct pool_watcher {
    void (*see_departure)(void *context, struct pool_block *block, bool is_freed);
    void *context;
};

/* It never moves. */
struct pools {
    struct gpu *gpu; /* which keeps the pools' errors and out-of-memory events */
    VECTOR(struct pool *) list;
    struct pool *last;
    VECTOR(struct pool_block *) spare;
    struct pool_watcher watcher;
};

void pools_init(struct pools *pools, struct gpu *gpu);
void pools_check(const struct pools *pools);

void pools_allocate(struct pools *pools, const struct memory_action *action,
                    const struct pool_event *event);
void pools_free(struct pools *pools, const struct memory_action *action,
                const struct pool_event *event);
void pools_reserve(struct pools *pools, const struct memory_action *action,
                   const struct pool_event *event);
/* Finds or adds it. NULL when there are too many pools. */
struct pool_part *pools_part(struct pools *pools, const char *name, int device);

/* The first block whose id is at least this, or NULL. */
static inline struct pool_block *pool_block_from(const struct pool *pool, uint64_t id)
{
    return (struct pool_block *)tree_ceiling(&pool->blocks, id);
}

/* The block that has this address, or NULL. */
static inline struct pool_block *pool_block_at(const struct pool *pool, uint64_t address)
{
    struct pool_block *block = (struct pool_block *)tree_floor(&pool->blocks, address);
    return block && address - block->node.key < block->bytes ? block : NULL;
}

/* `block` is each block in turn, from `first` on. The body may free it. */
#define pool_for_each_block(block, pool, first)     \
    for (struct pool_block *block = (first); block; \
         block = block->node.key + 1 ? pool_block_from(pool, block->node.key + 1) : NULL)

#define pools_for_each_part(part, pools)          \
    vector_for_each (part##_pool, &(pools)->list) \
        vector_for_each (part, &(*part##_pool)->parts)

/* All the memory that it has taken, used or not. A pool need not know that some was unmapped. */
static inline uint64_t part_reserved(const struct pool_part *part)
{
    bool goes_by_segments = part->owns_segments
                                ? part->backings.count > 0
                                : part->unmapped && part->segment_bytes < part->told_bytes;
    uint64_t bytes = goes_by_segments ? part->segment_bytes : part->told_bytes;
    return bytes > part->space->ledger.live.bytes ? bytes : part->space->ledger.live.bytes;
}

static inline bool part_knows_reserved(const struct pool_part *part)
{
    return part->has_told || (part->owns_segments && part->backings.count);
}
