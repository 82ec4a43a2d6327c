/* What a device's plain blocks take beyond their sizes. Under the drain lock. Zero is empty.
 *
 * A driver commonly gives whole pages of 2 MiB, and puts small blocks together in one. So the
 * blocks' addresses predict the rounding, and polls show whether this device does as predicted. */
#pragma once

#include "collector/base/map.h"

enum { DEVICE_PAGE_BYTES = 2 << 20 };

struct rounding {
    struct map shared_pages; /* each block's first and last page, with the blocks in it */
    int64_t pages, block_bytes;
    int64_t evidence; /* the predictions that came true, less those that did not */
};

/* A block comes (1) or goes (-1). */
void rounding_count(struct rounding *rounding, uint64_t address, uint64_t bytes, int sign);
/* Between two polls, the slack changed by the first figure, and the use beyond the blocks' sizes by
 * the second. */
void rounding_compare(struct rounding *rounding, int64_t predicted_bytes, int64_t measured_bytes);

static inline int64_t rounding_slack(const struct rounding *rounding)
{
    return rounding->pages * DEVICE_PAGE_BYTES - rounding->block_bytes;
}

static inline bool rounding_is_seen(const struct rounding *rounding)
{
    return rounding->evidence > 0;
}
