/* The blocks of named pools, which sub-allocators carve out of other memory. Under the drain lock.
 */
#pragma once

#include "collector/gpu/gpu.h"

/* Zero is empty, but for `gpu`, which keeps the pools' errors and out-of-memory events. */
struct pools {
    struct gpu *gpu;
    VECTOR(struct pool *) list;
    struct pool *last;
};

void pools_allocate(struct pools *pools, const struct memory_action *action,
                    const struct pool_event *event);
void pools_free(struct pools *pools, const struct memory_action *action,
                const struct pool_event *event);
void pools_fail(struct pools *pools, const struct memory_action *action,
                const struct pool_event *event);
