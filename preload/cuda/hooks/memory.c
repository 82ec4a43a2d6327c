/* Hooks for plain, pinned and stream-ordered memory, and for what comes through IPC. */
#include "preload/cuda/memory.h"

#include "preload/cuda/devices.h"
#include "preload/cuda/hook.h"

/* It is charged to the process that exported it. */
static void report_import(struct call *call, uint64_t address, enum origin origin)
{
    if (!address)
        return;
    CUdeviceptr base = 0;
    size_t bytes = 0;
    if (DRIVER(cuMemGetAddressRange_v2, &base, &bytes, address) != CUDA_SUCCESS)
        return report_foreign_range(call, address, 1);
    struct request request = {address, base + bytes - address, origin, .location.kind = KIND_DEVICE,
                              .is_imported = true};
    if (origin == ORIGIN_IPC)
        return report_context_allocation(call, request);
    request.location.device = device_current();
    report_allocation(call, request);
}

static void report_external_import(struct call *call, uint64_t handle,
                                   const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *description)
{
    if (handle)
        report_context_allocation(call, (struct request){handle, description->size, ORIGIN_EXTERNAL,
                                                         .location.kind = KIND_DEVICE,
                                                         .is_imported = true});
}

static void found_pool(uint64_t pool, const CUmemLocation *location, CUmemAllocationType type)
{
    if (pool)
        stream_pools_add((CUmemoryPool)pool, location_of(location, type));
}

static void found_device_pool(uint64_t pool, CUdevice device)
{
    found_pool(pool, &(CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, device},
               CU_MEM_ALLOCATION_TYPE_PINNED);
}

// clang-format off
HOOK(cuMemAlloc, _v2, 3020, (CUdeviceptr *out, size_t bytes), (out, bytes),
    begin_allocation(call),
    report_plain_allocation(call, KIND_DEVICE, ORIGIN_PLAIN, OUTPUT(out), bytes))
HOOK(cuMemAllocPitch, _v2, 3020,
    (CUdeviceptr *out, size_t *pitch, size_t width, size_t height, unsigned element),
    (out, pitch, width, height, element),
    begin_allocation(call), report_pitched_allocation(call, OUTPUT(out), pitch, width, height))
HOOK(cuMemAllocManaged, , 6000, (CUdeviceptr *out, size_t bytes, unsigned flags),
    (out, bytes, flags),
    begin_allocation(call),
    report_plain_allocation(call, KIND_MANAGED, ORIGIN_PLAIN, OUTPUT(out), bytes))
HOOK(cuMemFree, _v2, 3020, (CUdeviceptr address), (address),
    begin_free(call, ORIGIN_PLAIN, address), end_release(call))

HOOK(cuMemAllocHost, _v2, 3020, (void **out, size_t bytes), (out, bytes),
    begin_allocation(call),
    report_plain_allocation(call, KIND_PINNED, ORIGIN_HOST, OUTPUT(out), bytes))
HOOK(cuMemHostAlloc, , 2020, (void **out, size_t bytes, unsigned flags), (out, bytes, flags),
    begin_allocation(call),
    report_plain_allocation(call, KIND_PINNED, ORIGIN_HOST, OUTPUT(out), bytes))
HOOK(cuMemFreeHost, , 2000, (void *address), (address),
    begin_free(call, ORIGIN_HOST, WORD(address)), end_release(call))
HOOK(cuMemHostRegister, , 4000, (void *address, size_t bytes, unsigned flags),
    (address, bytes, flags),
    begin_allocation(call),
    report_plain_allocation(call, KIND_PINNED, ORIGIN_REGISTERED, WORD(address), bytes))
HOOK(cuMemHostRegister, _v2, 6050, (void *address, size_t bytes, unsigned flags),
    (address, bytes, flags),
    begin_allocation(call),
    report_plain_allocation(call, KIND_PINNED, ORIGIN_REGISTERED, WORD(address), bytes))
HOOK(cuMemHostUnregister, , 4000, (void *address), (address),
    begin_free(call, ORIGIN_REGISTERED, WORD(address)), end_release(call))

TWIN_HOOK(cuMemAllocAsync, , 11020, _ptsz, 11020,
    (CUdeviceptr *out, size_t bytes, CUstream stream), (out, bytes, stream),
    begin_allocation(call), report_stream_allocation(call, OUTPUT(out), bytes, NULL, stream))
TWIN_HOOK(cuMemAllocFromPoolAsync, , 11020, _ptsz, 11020,
    (CUdeviceptr *out, size_t bytes, CUmemoryPool pool, CUstream stream),
    (out, bytes, pool, stream),
    begin_allocation(call), report_stream_allocation(call, OUTPUT(out), bytes, pool, stream))
TWIN_HOOK(cuMemFreeAsync, , 11020, _ptsz, 11020,
    (CUdeviceptr address, CUstream stream), (address, stream),
    begin_stream_free(call, address, stream), end_release(call))

HOOK(cuMemPoolCreate, , 11020, (CUmemoryPool *out, const CUmemPoolProps *wanted), (out, wanted),
    NOTHING, if (OUTPUT(out)) found_pool(WORD(*out), &wanted->location, wanted->allocType))
HOOK(cuMemPoolDestroy, , 11020, (CUmemoryPool pool), (pool),
    (call_begin_change(call), stream_pools_begin_destroy(pool)),
    stream_pools_end_destroy(pool, call_succeeded(call)))
HOOK(cuDeviceGetDefaultMemPool, , 11020, (CUmemoryPool *out, CUdevice device), (out, device),
    NOTHING, found_device_pool(OUTPUT(out), device))
HOOK(cuDeviceGetMemPool, , 11020, (CUmemoryPool *out, CUdevice device), (out, device),
    NOTHING, found_device_pool(OUTPUT(out), device))
HOOK(cuMemGetDefaultMemPool, , 13000,
    (CUmemoryPool *out, CUmemLocation *location, CUmemAllocationType type), (out, location, type),
    NOTHING, found_pool(OUTPUT(out), location, type))
HOOK(cuMemGetMemPool, , 13000,
    (CUmemoryPool *out, CUmemLocation *location, CUmemAllocationType type), (out, location, type),
    NOTHING, found_pool(OUTPUT(out), location, type))
HOOK(cuMemPoolImportPointer, , 11020,
    (CUdeviceptr *out, CUmemoryPool pool, CUmemPoolPtrExportData *shared), (out, pool, shared),
    NOTHING, report_import(call, OUTPUT(out), ORIGIN_STREAM_ORDERED))

HOOK(cuIpcOpenMemHandle, , 4010, (CUdeviceptr *out, CUipcMemHandle handle, unsigned flags),
    (out, handle, flags),
    NOTHING, report_import(call, OUTPUT(out), ORIGIN_IPC))
HOOK(cuIpcOpenMemHandle, _v2, 11000, (CUdeviceptr *out, CUipcMemHandle handle, unsigned flags),
    (out, handle, flags),
    NOTHING, report_import(call, OUTPUT(out), ORIGIN_IPC))
HOOK(cuIpcCloseMemHandle, , 4010, (CUdeviceptr address), (address),
    begin_free(call, ORIGIN_IPC, address), end_release(call))

HOOK(cuImportExternalMemory, , 10000,
    (CUexternalMemory *out, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *wanted), (out, wanted),
    NOTHING, report_external_import(call, OUTPUT(out), wanted))
HOOK(cuDestroyExternalMemory, , 10000, (CUexternalMemory memory), (memory),
    begin_free(call, ORIGIN_EXTERNAL, WORD(memory)), end_release(call))
HOOK(cuExternalMemoryGetMappedBuffer, , 10000,
    (CUdeviceptr *out, CUexternalMemory memory, const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *wanted),
    (out, memory, wanted),
    NOTHING, if (OUTPUT(out)) report_foreign_range(call, *out, wanted->size))
HOOK(cuGraphicsResourceGetMappedPointer, _v2, 3020,
    (CUdeviceptr *out, size_t *bytes, CUgraphicsResource resource), (out, bytes, resource),
    NOTHING, report_foreign_range(call, OUTPUT(out), OUTPUT(bytes)))
// clang-format on
