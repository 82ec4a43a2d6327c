#include "collector/gpu/gpu.h"

void gpu_check(const struct gpu *gpu)
{
    vector_for_each (space, &gpu->core->spaces) {
        struct holding held = {0};
        for (enum index index = 0; index < INDEX_COUNT; index++)
            blocks_for_each (block, &gpu->blocks, index)
                if (block->space == *space)
                    holding_add(&held, (struct holding){block->bytes, 1});
        enum space_kind kind = (*space)->kind;
        if (kind == KIND_DEVICE || kind == KIND_MANAGED || kind == KIND_PINNED)
            INVARIANT(memcmp(&held, &(*space)->ledger.live, sizeof held) == 0);
    }
    INVARIANT(gpu->streams.in_flight <= gpu->kernels.total);
}

void gpu_launch(struct gpu *gpu, uint64_t function, uint64_t stream,
                const struct gpu_launch *launch)
{
    kernels_launch(&gpu->kernels, kernels_find(&gpu->kernels, function), &launch->shape);
    streams_launch(gpu, launch->context, stream, 1);
}

static void add_device(const struct device *device, struct capture_probe *probe)
{
    if (device->generation > probe->max_generation_observed)
        probe->max_generation_observed = device->generation;
    if (!is_known(device->free_bytes) || !is_known(device->identity.capacity_bytes))
        return;
    probe->vram_free_bytes = known_or_zero(probe->vram_free_bytes) + device->free_bytes;
    probe->vram_total_bytes =
        known_or_zero(probe->vram_total_bytes) + device->identity.capacity_bytes;
}

struct capture_probe gpu_probe(const struct gpu *gpu)
{
    struct capture_probe probe = {
        .allocations_total = gpu->blocks.allocations_total,
        .oom_total = gpu->ooms.cuda_total,
        .kernels_in_flight = gpu->streams.in_flight,
        .kernels_total = gpu->kernels.total,
        .vram_free_bytes = CAPTURE_UNKNOWN,
        .vram_total_bytes = CAPTURE_UNKNOWN,
        .graph_launches = gpu->graphs.launches,
        .kernels_estimated = gpu->graphs.is_count_estimated,
        .errors_total = gpu->errors.total,
    };
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        if (gpu->devices.by_ordinal[ordinal])
            add_device(gpu->devices.by_ordinal[ordinal], &probe);
    return probe;
}
