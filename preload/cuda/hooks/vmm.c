/* Hooks for virtual memory management. The memory behind a handle lives until the handle's
 * references, its mappings and its exported descriptors are all gone. */
#include "preload/cuda/descriptors.h"
#include "preload/cuda/devices.h"
#include "preload/cuda/hook.h"
#include "preload/cuda/memory.h"

static void report_handle(struct call *call, uint64_t handle, size_t bytes,
                          const CUmemAllocationProp *wanted)
{
    if (handle || call->result == CUDA_ERROR_OUT_OF_MEMORY)
        report_allocation(
            call, (struct request){handle, bytes, ORIGIN_HANDLE,
                                   .location = location_of(&wanted->location, wanted->type)});
}

/* Multicast objects and host memory come this way too, and hold no device memory. */
static void report_import(struct call *call, uint64_t handle)
{
    CUmemAllocationProp found;
    if (handle && DRIVER(cuMemGetAllocationPropertiesFromHandle, &found, handle) == CUDA_SUCCESS &&
        found.location.type == CU_MEM_LOCATION_TYPE_DEVICE)
        report_allocation(call,
                          (struct request){handle, 0, ORIGIN_HANDLE,
                                           .location = location_of(&found.location, found.type),
                                           .is_imported = true});
}

static void report_export(const struct call *call, const void *out, uint64_t handle,
                          CUmemAllocationHandleType type)
{
    if (call_succeeded(call) && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
        descriptors_add(*(const int *)out, handle);
}

static void report_mapping(const struct call *call, uint64_t address, size_t bytes, uint64_t handle)
{
    struct gpu_hold hold = {.handle = handle, .origin = ORIGIN_MAPPING};
    if (call_succeeded(call))
        PUSH_WITH(hold, GPU_HOLD, .address = address, .bytes = bytes, .stack = call_stack(call));
}

/* The memory is gone now if its descriptors were closed earlier. */
static void end_handle_release(struct call *call)
{
    end_release(call);
    descriptors_check();
}

/* Only an array with deferred mapping has memory requirements. */
static bool is_mapped_whole(const CUarrayMapInfo *tile)
{
    CUDA_ARRAY_MEMORY_REQUIREMENTS needs;
    CUdevice device = __builtin_ffs((int)tile->deviceBitMask) - 1;
    if (tile->resourceType == CU_RESOURCE_TYPE_ARRAY)
        return !DRIVER(cuArrayGetMemoryRequirements, &needs, tile->resource.array, device);
    return !DRIVER(cuMipmappedArrayGetMemoryRequirements, &needs, tile->resource.mipmap, device);
}

/* Names a region of an array by where it starts. */
static uint64_t tile_key(const CUarrayMapInfo *tile)
{
    if (is_mapped_whole(tile))
        return WORD(tile->resource.array);
    typeof(tile->subresource) part = tile->subresource;
    bool is_tail = tile->subresourceType == CU_ARRAY_SPARSE_SUBRESOURCE_TYPE_MIPTAIL;
    uint64_t tail[5] = {UINT64_MAX, part.miptail.layer, part.miptail.offset};
    uint64_t level[5] = {part.sparseLevel.level, part.sparseLevel.layer, part.sparseLevel.offsetX,
                         part.sparseLevel.offsetY, part.sparseLevel.offsetZ};
    uint64_t key = WORD(tile->resource.array);
    for (int i = 0; i < 5; i++)
        key = key * 0x9e3779b97f4a7c15 + (is_tail ? tail : level)[i];
    return key;
}

static void report_tiles(struct call *call, const CUarrayMapInfo *tiles, unsigned count)
{
    for (unsigned i = 0; i < count && call_succeeded(call); i++) {
        if (tiles[i].memOperationType == CU_MEM_OPERATION_TYPE_MAP) {
            struct gpu_hold hold = {tiles[i].memHandle.memHandle, WORD(tiles[i].resource.array),
                                    ORIGIN_TILE};
            PUSH_WITH(hold, GPU_HOLD, .address = tile_key(&tiles[i]));
        } else {
            begin_free(call, ORIGIN_TILE, tile_key(&tiles[i]));
            end_release(call);
        }
    }
}

// clang-format off
HOOK(cuMemCreate, , 10020,
    (CUmemGenericAllocationHandle *out, size_t bytes, const CUmemAllocationProp *wanted,
     unsigned long long flags), (out, bytes, wanted, flags),
    begin_allocation(call), report_handle(call, OUTPUT(out), bytes, wanted))
HOOK(cuMemRetainAllocationHandle, , 11000, (CUmemGenericAllocationHandle *out, void *address),
    (out, address),
    NOTHING, if (OUTPUT(out)) PUSH(GPU_RETAIN, .address = *out))
HOOK(cuMemRelease, , 10020, (CUmemGenericAllocationHandle handle), (handle),
    (descriptors_watch(handle), begin_free(call, ORIGIN_HANDLE, handle)), end_handle_release(call))
HOOK(cuMemMap, , 10020,
    (CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
     unsigned long long flags), (address, bytes, offset, handle, flags),
    NOTHING, report_mapping(call, address, bytes, handle))
HOOK(cuMemUnmap, , 10020, (CUdeviceptr address, size_t bytes), (address, bytes),
    begin_release(call, RELEASE_RANGE, ORIGIN_MAPPING, address, bytes), end_handle_release(call))
TWIN_HOOK(cuMemMapArrayAsync, , 11010, _ptsz, 11010,
    (CUarrayMapInfo *tiles, unsigned count, CUstream stream), (tiles, count, stream),
    call_begin_change(call), report_tiles(call, tiles, count))
HOOK(cuMemExportToShareableHandle, , 10020,
    (void *out, CUmemGenericAllocationHandle handle, CUmemAllocationHandleType type,
     unsigned long long flags), (out, handle, type, flags),
    NOTHING, report_export(call, out, handle, type))
HOOK(cuMemImportFromShareableHandle, , 10020,
    (CUmemGenericAllocationHandle *out, void *shared, CUmemAllocationHandleType type),
    (out, shared, type),
    NOTHING, report_import(call, OUTPUT(out)))
// clang-format on
