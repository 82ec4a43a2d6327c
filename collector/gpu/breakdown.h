/* Explains a device's used memory at a moment, from polls and the ledger. Under the drain lock. */
#pragma once

#include "collector/gpu/devices.h"

/* At a mark that the device has, or at BREAKDOWN_AT_END, which is now. It is the latest poll of
 * that time, carried forward by what the ledger had done since. */
struct capture_breakdown breakdown_at(const struct gpu *gpu, const struct device *device, int mark);
/* The first poll that finds the device still at this peak replaces the latest one. A peak inside a
 * graph may be over before any can, but its memory stays reserved, so the next poll will do. */
void breakdown_mark_peak(struct gpu *gpu, struct device *device, bool is_in_graph);
void breakdown_mark_all(struct gpu *gpu, enum mark_id mark);
/* The device has a new latest reading. */
void breakdown_see_poll(struct gpu *gpu, struct device *device);
