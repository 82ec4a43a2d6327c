/* gpumemtrace-verify FILE ROUTE [RUNTIME]: the program that `gpumemtrace doctor --verify` profiles.
 * It takes a few blocks on device 0, writes its figures to FILE, and ends with most still held. */
#include "common/verify_figures.h"
#include "verify/nvml.h"
#include "verify/routes.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Whole pages of the device, so that it rounds none of them, and each above the command's slack. */
enum {
    MIB = 1 << 20,
    KEPT_BYTES = 64 * MIB,
    PHYSICAL_BYTES = 48 * MIB,
    PASSING_BYTES = 96 * MIB,
    POOLED_BYTES = 40 * MIB,
    PINNED_BYTES = MIB + 1,
};
enum { WATCHES = 30, WATCH_MICROSECONDS = 5000 };

static struct figures figures;

static void require(CUresult result, const char *call)
{
    if (result != CUDA_SUCCESS)
        stop(result == CUDA_ERROR_OUT_OF_MEMORY ? VERIFY_NO_ROOM : EXIT_FAILURE,
             "%s gave error %d%s", call, result,
             result == CUDA_ERROR_OUT_OF_MEMORY ? ", out of memory"
             : result == CUDA_ERROR_NO_DEVICE   ? ", no device"
                                                : "");
}

#define CALL(name, ...) require(cu.name(__VA_ARGS__), #name)

static int64_t free_bytes(void)
{
    size_t free, total;
    CALL(MemGetInfo, &free, &total);
    figures.total_bytes = (int64_t)total;
    return (int64_t)free;
}

static bool device_has(CUdevice_attribute feature)
{
    int value = 0;
    CALL(DeviceGetAttribute, &value, feature, 0);
    return value;
}

static void count_block(int64_t bytes)
{
    figures.allocations++;
    figures.live_bytes += bytes;
    if (figures.live_bytes > figures.peak_bytes)
        figures.peak_bytes = figures.live_bytes;
}

static void open_device(bool through_runtime)
{
    if (through_runtime) {
        /* The runtime starts the driver and makes the context at its first call. */
        CALL(MemFree, 0);
    } else {
        CUcontext context;
        CALL(Init, 0);
        CALL(DevicePrimaryCtxRetain, &context, 0);
        CALL(CtxSetCurrent, context);
    }
    CUuuid uuid;
    CALL(DeviceGetName, figures.device_name, sizeof figures.device_name - 1, 0);
    CALL(DeviceGetUuid, &uuid, 0);
    nvml_open((unsigned char *)uuid.bytes);
}

static void launch_a_kernel(void)
{
    CUmodule module;
    CUfunction kernel;
    CUresult loaded = cu.ModuleLoadData(
        &module,
        ".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry idle() { ret; }\n");
    if (loaded == CUDA_ERROR_JIT_COMPILER_NOT_FOUND ||
        loaded == CUDA_ERROR_JIT_COMPILATION_DISABLED)
        return;
    require(loaded, "ModuleLoadData");
    CALL(ModuleGetFunction, &kernel, module, "idle");
    CALL(LaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    CALL(StreamSynchronize, NULL);
    figures.kernels++;
}

static void rise_and_fall(void)
{
    CUdeviceptr kept, passing;
    figures.free_at_start = free_bytes();
    CALL(MemAlloc, &kept, KEPT_BYTES);
    count_block(KEPT_BYTES);
    if (device_has(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)) {
        CUmemGenericAllocationHandle handle;
        CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                          .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
        CALL(MemCreate, &handle, PHYSICAL_BYTES, &properties, 0);
        count_block(PHYSICAL_BYTES);
    }
    CALL(MemAlloc, &passing, PASSING_BYTES);
    count_block(PASSING_BYTES);
    figures.free_at_peak = free_bytes();
    nvml_before_free();
    CALL(MemFree, passing);
    figures.live_bytes -= PASSING_BYTES;
    nvml_after_free(PASSING_BYTES);
}

static int64_t fill_pool_cache(void)
{
    if (!device_has(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
        return FIGURE_UNKNOWN;
    CUmemoryPool pool;
    CUdeviceptr block;
    cuuint64_t keep_all = UINT64_MAX, reserved;
    CALL(DeviceGetDefaultMemPool, &pool, 0);
    CALL(MemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all);
    CALL(MemAllocAsync, &block, POOLED_BYTES, NULL);
    count_block(POOLED_BYTES);
    CALL(MemFreeAsync, block, NULL);
    figures.live_bytes -= POOLED_BYTES;
    CALL(StreamSynchronize, NULL);
    CALL(MemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved);
    return (int64_t)reserved;
}

static void watch_free_memory(void)
{
    figures.free_at_end = free_bytes();
    for (int i = 0; i < WATCHES; i++) {
        usleep(WATCH_MICROSECONDS);
        int64_t swing_bytes = llabs(free_bytes() - figures.free_at_end);
        if (swing_bytes > figures.swing_bytes)
            figures.swing_bytes = swing_bytes;
    }
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4)
        stop(2, "This program is a part of: gpumemtrace doctor --verify");
    take_route(argv[2], argv[3]);
    open_device(argv[3]);
    launch_a_kernel();
    void *pinned;
    CALL(MemAllocHost, &pinned, figures.pinned_bytes = PINNED_BYTES);
    rise_and_fall();
    figures.pool_cache_bytes = fill_pool_cache();
    watch_free_memory();
    figures.nvml_own_bytes = nvml_own_bytes();
    nvml_read_device(&figures);

    FILE *file = fopen(argv[1], "w");
    if (!file || fwrite(&figures, sizeof figures, 1, file) != 1 || fclose(file) != 0)
        stop(EXIT_FAILURE, "cannot write %s", argv[1]);
    return EXIT_SUCCESS;
}
