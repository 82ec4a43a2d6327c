/* CUDA's live blocks, the references that keep them alive, and the latest freed ones. Under the
 * drain lock. */
#pragma once

#include "collector/base/tree.h"
#include "collector/base/vector.h"
#include "collector/inlet/gpu_events.h"

struct backing;
struct gpu;

/* Numbers that name different kinds of object may be equal, so each kind has its own index. */
enum index { BY_ADDRESS, BY_ARRAY, BY_HANDLE, BY_TILE, BY_DESCRIPTOR, BY_EXTERNAL, INDEX_COUNT };

struct block {
    struct tree_node node; /* the key is its address or handle */
    uint64_t bytes, allocated_ns;
    struct space *space;   /* NULL if it is not charged to this process */
    struct block *backing; /* the VMM memory that it holds a reference to */
    struct backing *backs; /* NULL unless it is a pool's segment */
    uint64_t array;        /* of a tile */
    uint32_t context;      /* the id of the context with which it ends, or 0 */
    uint32_t site, stack, free_stack;
    uint32_t references; /* at 0 it is in no ledger and not live */
    int32_t device;
    uint8_t origin;
    bool is_imported;
    bool is_indexed; /* in `live` while it has references, else in `freed` */
};

enum { REMEMBERED_FREES = 4096 };

/* Sees each block that has just lost its last reference, got it back, or been mapped. */
struct block_watcher {
    void (*see)(void *context, struct block *block);
    void *context;
};

struct blocks {
    struct block_watcher watcher;
    struct tree live[INDEX_COUNT], freed[INDEX_COUNT];
    VECTOR(struct block *) remembered; /* a circle that owns the freed blocks */
    uint64_t frees;
    uint64_t allocations_total;
};

/* `block` is each live block in turn. The body may drop it. */
#define blocks_for_each(item, blocks, index)                       \
    for (struct block *item = blocks_from(blocks, index, 0); item; \
         item = item->node.key + 1 ? blocks_from(blocks, index, item->node.key + 1) : NULL)

enum index origin_index(enum origin origin);
/* The block with this key; for BY_ADDRESS, the one that contains it. NULL if there is none. */
struct block *blocks_live(const struct blocks *blocks, enum index index, uint64_t key);
struct block *blocks_freed(const struct blocks *blocks, enum index index, uint64_t key);
/* The first live block at or above the key. */
struct block *blocks_from(const struct blocks *blocks, enum index index, uint64_t key);

void blocks_allocate(struct gpu *gpu, const struct memory_action *action,
                     const struct gpu_allocation *allocation);
void blocks_hold(struct gpu *gpu, const struct memory_action *action, const struct gpu_hold *hold);
void blocks_retain(struct gpu *gpu, uint64_t handle);

/* Takes one reference away. A block that loses its last leaves the ledger, and the caller must then
 * either revive or bury it. What it held is the caller's to drop. */
void block_drop(struct gpu *gpu, struct block *block, uint32_t stack);
void block_revive(struct gpu *gpu, struct block *block, uint32_t stack);
void block_bury(struct blocks *blocks, struct block *block);
/* Drops and buries at once, with what it held. */
void block_free(struct gpu *gpu, struct block *block, uint32_t stack);

static inline uint64_t block_end(const struct block *block)
{
    return block->node.key + block->bytes;
}
