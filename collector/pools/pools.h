/* The blocks of named pools, which sub-allocators carve out of other memory. Under the drain lock.
 */
#pragma once

#include "collector/base/map.h"
#include "collector/base/vector.h"
#include "collector/inlet/gpu_events.h"

struct collector;
struct space;

struct pool_block {
    uint64_t address, bytes, allocated_ns;
    struct space *space; /* NULL in an unused slot */
    uint32_t site;
    uint32_t free_stack;
};

enum { POOL_REMEMBERED_FREES = 1024 };

struct pool {
    char name[MAX_POOL_NAME + 1];
    struct map slots; /* by address */
    VECTOR(struct pool_block) blocks;
    VECTOR(uint32_t) unused;
    struct space *last_space;
    struct pool_block freed[POOL_REMEMBERED_FREES]; /* a ring */
    uint64_t frees;
};

struct pools {
    VECTOR(struct pool *) list;
    struct pool *last;
};

void pools_deinit(struct pools *pools);
void pools_apply(struct collector *collector, const struct memory_action *action,
                 const struct pool_event *event);
uint32_t pool_block_stack(const struct pool_block *block);
/* The longest unused stretch of the device blocks in which the space has blocks, or unknown. */
int64_t pools_largest_gap(struct collector *collector, const struct space *space);
