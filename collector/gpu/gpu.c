#include "collector/gpu/gpu.h"

#include "collector/gpu/breakdown.h"
#include "collector/gpu/model.h"
#include "collector/gpu/queries.h"

static void apply_memory(struct collector *collector, const struct memory_action *action,
                         const void *payload)
{
    switch (action->type) {
    case ACTION_ALLOC:
        return blocks_allocate(collector, action, payload);
    case ACTION_FREE:
        return release_begin(collector, action, payload);
    case ACTION_RESTORE:
        return release_undo(collector, action->bytes);
    case GPU_RELEASED:
        return release_commit(collector);
    case GPU_HOLD:
        return blocks_hold(collector, action, payload);
    case GPU_RETAIN:
        return blocks_retain(collector, action->address);
    case GPU_OUT_OF_MEMORY:
        return ooms_add_cuda(collector, action, payload);
    case GPU_DEVICE:
        return device_identify(collector, payload);
    case GPU_CONTEXT:
        return context_add(collector, action, payload);
    case GPU_POLL:
        return breakdown_poll(collector, payload);
    case GPU_POLL_END:
        return breakdown_end_poll(collector, payload);
    }
}

static void apply_work(struct collector *collector, const struct memory_action *action,
                       const void *payload)
{
    struct gpu *gpu = collector->gpu;
    const struct gpu_launch *launch = payload;
    switch (action->type) {
    case GPU_KERNEL_NAME:
        return kernels_name(&gpu->kernels, action->address, payload, action->payload_bytes);
    case GPU_KERNEL_ALIAS:
        return kernels_alias(&gpu->kernels, action->address, action->bytes);
    case GPU_LAUNCH:
        kernels_launch(&gpu->kernels, kernels_find(&gpu->kernels, action->address), &launch->shape);
        return streams_launch(collector, launch->context, action->bytes, 1);
    case GPU_KERNEL_TIME:
        return kernels_time(&gpu->kernels, action->address, action->bytes);
    case GPU_COPY:
        return transfers_count(collector, payload, action->bytes);
    case GPU_TOUCH:
        return transfers_check(collector, payload, action->stack);
    case GPU_WAIT:
        return streams_begin_wait(collector, payload);
    case GPU_WAIT_END:
        return streams_end_wait(collector, action->bytes);
    case GPU_IDLE:
        streams_begin_wait(collector, payload);
        return streams_end_wait(collector, true);
    case GPU_EVENT_RECORD:
        return streams_record_event(collector, action->address, payload);
    case GPU_EVENT_DESTROY:
        return streams_destroy_event(&gpu->streams, action->address);
    case GPU_STREAM_DESTROY:
        return streams_destroy(&gpu->streams, action->address);
    }
}

void gpu_apply(struct collector *collector, const struct memory_action *action, const void *payload)
{
    if (!collector->gpu)
        collector->gpu = heap_alloc(sizeof *collector->gpu);
    if (action->type >= POOL_ALLOC)
        pools_apply(collector, action, payload);
    else if (action->type >= GPU_GRAPH_SITE)
        graphs_apply(collector, action, payload);
    else if (action->type >= GPU_KERNEL_NAME)
        apply_work(collector, action, payload);
    else
        apply_memory(collector, action, payload);
}

void gpu_put(struct collector *collector, struct update *update)
{
    struct gpu *gpu = collector->gpu;
    struct capture_probe probe = gpu_probe(collector);
    update_put(update, RECORD_PROBE, &probe);
    devices_put(collector, update);
    ooms_put(&gpu->ooms, update);
    errors_put(&gpu->errors, update);
    kernels_put(&gpu->kernels, update);
    transfers_put(&gpu->transfers, update);
}

void gpu_deinit(struct collector *collector)
{
    struct gpu *gpu = collector->gpu;
    pools_deinit(&gpu->pools);
    graphs_deinit(&gpu->graphs);
    streams_deinit(&gpu->streams);
    kernels_deinit(&gpu->kernels);
    errors_deinit(&gpu->errors);
    ooms_deinit(&gpu->ooms);
    releases_deinit(collector);
    blocks_deinit(&gpu->blocks);
    devices_deinit(&gpu->devices);
    heap_free(gpu, sizeof *gpu);
    collector->gpu = NULL;
}
