#include "collector/gpu/devices.h"

#include "collector/gpu/breakdown.h"
#include "collector/gpu/gpu.h"

enum { FIRST_CONTEXTS = 32, KEPT_CONTEXTS = 128 };

struct device *device_get(struct gpu *gpu, int ordinal)
{
    struct device **slot = &gpu->devices.by_ordinal[ordinal];
    if (!*slot) {
        *slot = heap_alloc(sizeof **slot);
        (*slot)->identity.device = ordinal;
        (*slot)->identity.capacity_bytes = (*slot)->free_bytes = CAPTURE_UNKNOWN;
        (*slot)->limit_bytes = (*slot)->surroundings.listed_bytes = CAPTURE_UNKNOWN;
    }
    return *slot;
}

void device_identify(struct gpu *gpu, const struct gpu_identity *identity)
{
    device_get(gpu, identity->device)->identity = *identity;
}

void device_import(struct device *device, int64_t bytes)
{
    device->imported_bytes += bytes;
    if (device->imported_bytes > device->imported_peak_bytes)
        device->imported_peak_bytes = device->imported_bytes;
}

struct context *context_by_handle(const struct devices *devices, uint64_t handle)
{
    vector_for_each (context, &devices->contexts)
        if (context->handle == handle && context_is_live(context))
            return context;
    return NULL;
}

struct context *context_primary(const struct devices *devices, int ordinal)
{
    vector_for_each (context, &devices->contexts)
        if (context->is_primary && context->device == ordinal && context_is_live(context))
            return context;
    return NULL;
}

struct costs contexts_cost(const struct devices *devices, int ordinal)
{
    struct costs costs = {0};
    vector_for_each (context, &devices->contexts) {
        if (context->device != ordinal || !context_is_live(context))
            continue;
        costs.module_bytes += context->module_bytes;
        if (is_known(context->bytes) && is_known(costs.context_bytes))
            costs.context_bytes += context->bytes;
        else
            costs.context_bytes = CAPTURE_UNKNOWN;
    }
    return costs;
}

/* A context has come or gone, which no earlier poll shows. */
static void outdate_polls(struct device *device)
{
    device->latest.is_valid = false;
    device->stale_polls = device->polls;
    device->load = device->creation = (struct measure){0};
}

static void forget_an_old_context(struct devices *devices)
{
    struct context *contexts = devices->contexts.items;
    for (size_t i = FIRST_CONTEXTS; i < devices->contexts.count; i++)
        if (!context_is_live(&contexts[i])) {
            memmove(&contexts[i], &contexts[i + 1],
                    (--devices->contexts.count - i) * sizeof *contexts);
            return;
        }
}

static struct context *make_context(struct gpu *gpu, uint64_t handle, uint32_t stack,
                                    struct gpu_context made)
{
    struct devices *devices = &gpu->devices;
    struct device *device = device_get(gpu, made.device);
    device->generation += device->has_lost_context;
    device->has_lost_context = false;
    device->before_creation = device->latest;
    outdate_polls(device);
    device->creation = (struct measure){handle, gpu->core->time_ns, device->polls, made.is_polled};
    if (devices->contexts.count >= KEPT_CONTEXTS)
        forget_an_old_context(devices);
    return vector_push(&devices->contexts, (struct context){
                                               .handle = handle,
                                               .created_ns = gpu->core->time_ns,
                                               .destroyed_ns = CAPTURE_UNKNOWN,
                                               .bytes = CAPTURE_UNKNOWN,
                                               .id = ++devices->contexts_made,
                                               .stack = stack,
                                               .device = made.device,
                                               .is_primary = made.is_primary,
                                               .is_changed = true,
                                           });
}

struct context *context_owner(struct gpu *gpu, int ordinal, uint64_t handle)
{
    const struct devices *devices = &gpu->devices;
    struct context *context = context_by_handle(devices, handle);
    if (!context)
        context = context_primary(devices, ordinal);
    return context
               ? context
               : make_context(gpu, handle, 0, (struct gpu_context){ordinal, .is_primary = true});
}

void context_add(struct gpu *gpu, const struct memory_action *action,
                 const struct gpu_context *made)
{
    /* Two threads can retain a primary context at once, and both report it. */
    struct context *known = made->is_primary ? context_primary(&gpu->devices, made->device) : NULL;
    if (known)
        known->handle = action->address;
    else
        make_context(gpu, action->address, action->stack, *made);
}

void context_end(struct gpu *gpu, uint32_t id)
{
    vector_for_each (context, &gpu->devices.contexts) {
        if (context->id != id || !context_is_live(context))
            continue;
        struct device *device = device_get(gpu, context->device);
        context->destroyed_ns = gpu->core->time_ns;
        context->is_changed = true;
        device->has_lost_context = true;
        outdate_polls(device);
        footprint_end_context(gpu, device);
        streams_end_context(&gpu->streams, context->handle);
    }
}
