/* Stream-ordered pools, and where a location's memory is counted. Call only under the driver's
 * lock. */
#pragma once

#include "tests/sim/driver/block.h"

struct CUmemPoolHandle_st {
    struct object object;
    CUmemPoolProps properties;
    struct device *device; /* NULL unless the pool holds device memory. */
    struct space *space;
    uint64_t used, used_high, reserved, reserved_high, release_threshold;
    bool destroyed, imported;
};

extern struct object_kind pools;

/* Sets `device` to NULL for a location on the host. */
CUresult location_device(CUmemLocation location, struct device **device);
CUresult pool_create(CUmemoryPool *pool, const CUmemPoolProps *properties);
CUresult pool_check(CUmemoryPool pool);
