/* Copies by direction, and the check of copies and memsets against the live blocks. Under the drain
 * lock. */
#pragma once

#include "collector/inlet/gpu_events.h"

struct gpu;

struct transfers {
    uint64_t copies[TRANSFER_DIRECTION_COUNT], bytes[TRANSFER_DIRECTION_COUNT];
};

void transfers_count(struct gpu *gpu, const struct gpu_copy *copy, uint64_t bytes);
void transfers_check(struct gpu *gpu, const struct gpu_copy *copy, uint32_t stack);
