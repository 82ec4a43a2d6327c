/* Hooks for a shared CUDA runtime. Where the runtime goes on to a driver hook, that one reports the
 * block, since it knows more, and these only lend it their name and stack. The types are those of
 * the driver that have the same layout, so that no runtime header is needed. */
#include "preload/cuda/hook.h"
#include "preload/cuda/hooks/contexts.h"
#include "preload/cuda/memory.h"

struct extent {
    size_t width, height, depth;
};

struct pitched_pointer {
    void *address;
    size_t pitch, width, height;
};

static void allocated_3d(struct call *call, const struct pitched_pointer *out, struct extent extent)
{
    if (out)
        report_pitched_allocation(call, OUTPUT(&out->address), &out->pitch, extent.width,
                                  extent.height * extent.depth);
}

// clang-format off
RUNTIME_HOOK(cudaMalloc, (void **out, size_t bytes), (out, bytes),
    NOTHING, report_plain_allocation(call, KIND_DEVICE, ORIGIN_PLAIN, OUTPUT(out), bytes))
RUNTIME_HOOK(cudaMallocPitch, (void **out, size_t *pitch, size_t width, size_t height),
    (out, pitch, width, height),
    NOTHING, report_pitched_allocation(call, OUTPUT(out), pitch, width, height))
RUNTIME_HOOK(cudaMalloc3D, (struct pitched_pointer *out, struct extent extent), (out, extent),
    NOTHING, allocated_3d(call, out, extent))
RUNTIME_HOOK(cudaMallocManaged, (void **out, size_t bytes, unsigned flags), (out, bytes, flags),
    NOTHING, report_plain_allocation(call, KIND_MANAGED, ORIGIN_PLAIN, OUTPUT(out), bytes))
RUNTIME_HOOK(cudaFree, (void *address), (address),
    begin_free(call, ORIGIN_PLAIN, WORD(address)), end_release(call))

RUNTIME_HOOK(cudaMallocHost, (void **out, size_t bytes), (out, bytes),
    NOTHING, report_plain_allocation(call, KIND_PINNED, ORIGIN_HOST, OUTPUT(out), bytes))
RUNTIME_HOOK(cudaHostAlloc, (void **out, size_t bytes, unsigned flags), (out, bytes, flags),
    NOTHING, report_plain_allocation(call, KIND_PINNED, ORIGIN_HOST, OUTPUT(out), bytes))
RUNTIME_HOOK(cudaFreeHost, (void *address), (address),
    begin_free(call, ORIGIN_HOST, WORD(address)), end_release(call))
RUNTIME_HOOK(cudaHostRegister, (void *address, size_t bytes, unsigned flags),
    (address, bytes, flags),
    NOTHING, report_plain_allocation(call, KIND_PINNED, ORIGIN_REGISTERED, WORD(address), bytes))
RUNTIME_HOOK(cudaHostUnregister, (void *address), (address),
    begin_free(call, ORIGIN_REGISTERED, WORD(address)), end_release(call))

RUNTIME_TWIN_HOOK(cudaMallocAsync, (void **out, size_t bytes, CUstream stream),
    (out, bytes, stream),
    NOTHING, report_stream_allocation(call, OUTPUT(out), bytes, NULL, stream))
RUNTIME_TWIN_HOOK(cudaMallocFromPoolAsync,
    (void **out, size_t bytes, CUmemoryPool pool, CUstream stream), (out, bytes, pool, stream),
    NOTHING, report_stream_allocation(call, OUTPUT(out), bytes, pool, stream))
RUNTIME_TWIN_HOOK(cudaFreeAsync, (void *address, CUstream stream), (address, stream),
    begin_stream_free(call, WORD(address), stream), end_release(call))

RUNTIME_HOOK(cudaDeviceReset, (), (),
    NOTHING, contexts_notice_resets(call))
// clang-format on
