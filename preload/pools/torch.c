/* Fills pool:torch. PyTorch's caching allocator tells its profiler of every block, whether or not
 * one is running, through two functions of libc10.so. We stand in front of both. Any thread; the
 * allocator's mutex is held, so events are pushed in the order in which its counters change. */
#include "common/pool_names.h"
#include "preload/loader/symbols.h"
#include "preload/pools/pool.h"
#include "preload/runtime/bindings.h"
#include "preload/tensors/blocks.h"
#include "preload/tensors/c10.h"

#include <stddef.h>

/* The names spell out the parameters' types, so a version that changes them passes us by. */
#define MEMORY_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define OUT_OF_MEMORY "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"

/* `bytes` is negative for a free. */
EXPORT void report_memory_usage(void *block, int64_t bytes, size_t allocated, size_t reserved,
                                struct torch_device device) __asm__(MEMORY_USAGE);
EXPORT void report_out_of_memory(int64_t bytes, size_t allocated, size_t reserved,
                                 struct torch_device device) __asm__(OUT_OF_MEMORY);

static const struct pool tensors = {TORCH_POOL, POOL_OWNS_SEGMENTS};

static bool is_gpu(struct torch_device device)
{
    return device.type == DEVICE_TYPE_CUDA && device.index >= 0 && device.index < MAX_DEVICES;
}

void report_memory_usage(void *block, int64_t bytes, size_t allocated, size_t reserved,
                         struct torch_device device)
{
    if (is_gpu(device) && bytes >= 0) {
        pool_allocate(tensors, (uintptr_t)block, bytes, device.index, TAG_NONE, STACK_START());
        tensors_see_block((uintptr_t)block, bytes, allocated, device.index);
    } else if (is_gpu(device)) {
        pool_free(tensors, (uintptr_t)block, NULL);
        tensors_see_free(device.index);
    }
    typeof(report_memory_usage) *real = bindings_get(MEMORY_USAGE, __builtin_return_address(0));
    if (real)
        real(block, bytes, allocated, reserved, device);
}

void report_out_of_memory(int64_t bytes, size_t allocated, size_t reserved,
                          struct torch_device device)
{
    if (is_gpu(device)) {
        pool_reserve(tensors, reserved, device.index);
        pool_fail(tensors, bytes, device.index, STACK_START());
        tensors_see_refusal(bytes);
    }
    typeof(report_out_of_memory) *real = bindings_get(OUT_OF_MEMORY, __builtin_return_address(0));
    if (real)
        real(bytes, allocated, reserved, device);
}
