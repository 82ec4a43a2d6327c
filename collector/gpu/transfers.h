/* Copies by direction, and the check of copies and memsets against the live blocks. Under the drain
 * lock. */
#pragma once

#include "collector/inlet/gpu_events.h"

struct collector;
struct update;

struct transfers {
    uint64_t copies[TRANSFER_DIRECTION_COUNT], bytes[TRANSFER_DIRECTION_COUNT];
};

void transfers_put(const struct transfers *transfers, struct update *update);
void transfers_count(struct collector *collector, const struct gpu_copy *copy, uint64_t bytes);
void transfers_check(struct collector *collector, const struct gpu_copy *copy, uint32_t stack);
