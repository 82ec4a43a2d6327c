#include "collector/gpu/gpu.h"

#include "collector/capture/update.h"
#include "collector/collector.h"

struct gpu {
    uint64_t allocations_total;
};

void gpu_apply(struct collector *collector, const struct memory_action *action, const void *payload)
{
    (void)payload;
    if (!collector->gpu)
        collector->gpu = heap_alloc(sizeof *collector->gpu);
    collector->gpu->allocations_total += action->type == ACTION_ALLOC;
}

void gpu_put(struct collector *collector, struct update *update)
{
    UPDATE_PUT(update, PROBE, probe, .allocations_total = collector->gpu->allocations_total,
               .vram_free_bytes = CAPTURE_UNKNOWN, .vram_total_bytes = CAPTURE_UNKNOWN);
}

void gpu_deinit(struct collector *collector)
{
    heap_free(collector->gpu, sizeof *collector->gpu);
    collector->gpu = NULL;
}
