/* What polls say about a device: the costs of its contexts and kernels, whether it rounds blocks
 * up, and what other processes hold. Under the drain lock. */
#pragma once

#include "collector/gpu/devices.h"

/* The ledger's side of a reading, now. */
struct reading reading_of_ledger(const struct gpu *gpu, const struct device *device);
int64_t reading_graph_cache(const struct gpu_poll *poll, uint64_t graph_bytes);
/* What a gauge showed beyond the program's blocks, their rounding and the driver's caches. */
int64_t reading_overhead(const struct device *device, const struct reading *reading,
                         enum gauge gauge);

void readings_begin_poll(struct gpu *gpu, const struct gpu_poll *poll);
void readings_end_poll(struct gpu *gpu, bool is_valid);
void readings_skip_poll(struct gpu *gpu, int ordinal);
void readings_add_load(struct gpu *gpu, const struct gpu_load *load);
