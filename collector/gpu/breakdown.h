/* Explains a device's used memory from polls and the ledger. Under the drain lock. */
#pragma once

#include "collector/gpu/devices.h"

void breakdown_poll(struct collector *collector, const struct gpu_poll *poll);
void breakdown_end_poll(struct collector *collector, const struct gpu_poll_end *end);

/* The latest poll, carried forward by what the ledger has done since. */
struct capture_breakdown breakdown_now(const struct collector *collector,
                                       const struct device *device, int mark);
/* The first poll that finds the device still at this peak replaces what is marked now. A peak
 * inside a graph may be over before any can, but its memory stays reserved, so the next poll will
 * do. */
void breakdown_mark_peak(struct collector *collector, struct device *device, bool is_in_graph);
bool breakdown_awaits_poll(const struct collector *collector, const struct device *device);
void breakdown_mark_all(struct collector *collector, enum mark_id mark);
/* By how much unexplained memory has grown, if it keeps growing; else 0. */
int64_t breakdown_growth(const struct device *device);
