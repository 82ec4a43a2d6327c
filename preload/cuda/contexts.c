#include "preload/cuda/contexts.h"

void contexts_announce(struct known_device *device, struct known_context context, uint32_t stack)
{
    lock_take(&device->lock);
    struct known_context *known =
        device_find_context(device, context.is_primary ? NULL : context.handle);
    if (known && !context.is_green) {
        known->handle = context.handle;
        known->references += context.references;
        known->is_green = false;
    } else if (!known) {
        device_add_context(device, context);
        struct gpu_context made = {device->ordinal, context.is_primary,
                                   device->is_polled_for_context};
        PUSH_WITH(made, GPU_CONTEXT, .address = WORD(context.handle), .stack = stack);
    }
    lock_release(&device->lock);
}

void contexts_adopt(int ordinal, CUcontext handle)
{
    struct known_device *device = device_use(ordinal);
    if (device && handle && !device->has_contexts && device->loads.begun == device->loads.ended &&
        device_has_primary(ordinal))
        contexts_announce(device, (struct known_context){handle, .is_primary = true}, 0);
}
