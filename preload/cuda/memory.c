#include "preload/cuda/memory.h"

#include "preload/cuda/capturing.h"
#include "preload/cuda/contexts.h"
#include "preload/cuda/descriptors.h"
#include "preload/cuda/headroom.h"
#include "preload/cuda/measure.h"
#include "preload/runtime/notes.h"
#include "preload/runtime/recorder.h"
#include "preload/runtime/validation.h"

void begin_allocation(struct call *call)
{
    call->thread->is_allocating_for_cuda = true;
    call_begin_change(call);
}

static bool is_worth_reporting(const struct call *call)
{
    return (call_succeeded(call) || call->result == CUDA_ERROR_OUT_OF_MEMORY) &&
           !(call->hook->is_runtime && open_calls.is_reported);
}

static void report_failure(struct call *call, const struct request *request)
{
    descriptors_check();
    call_end_change(call);
    measure_failure(device_use(request->location.device));
    struct gpu_failure failure = {call_name(call), request->location.device, request->origin};
    PUSH_WITH(failure, GPU_OUT_OF_MEMORY, .bytes = request->bytes, .stack = call_stack(call),
              .kind = request->location.kind);
    recorder_flush();
}

/* True if the block may have set its device's peak. */
static bool count_on_device(struct known_device *device, const struct request *request,
                            CUcontext context)
{
    if (!device || request->location.kind != KIND_DEVICE || request->is_imported)
        return false;
    if (!context)
        device->has_loose_blocks = true;
    bool is_pooled = request->origin == ORIGIN_STREAM_ORDERED;
    device->allocations += !is_pooled;
    bool has_address = is_pooled || request->origin == ORIGIN_PLAIN;
    return headroom_take(device, has_address ? request->address : 0, request->bytes);
}

static void report(struct call *call, const struct request *request, CUcontext context)
{
    struct location location = request->location;
    open_calls.is_reported = true;
    if (call_succeeded(call) ? !request->address : request->is_imported)
        return;
    bool needs_device = location.kind == KIND_DEVICE || (context && call_succeeded(call));
    if (needs_device && (location.device < 0 || location.device >= MAX_DEVICES))
        return process_note(1 << location.kind,
                            "%s asked for memory on a device that could not be "
                            "identified; it is not counted",
                            call_name(call));
    if (!call_succeeded(call))
        return report_failure(call, request);
    struct known_device *device = device_use(location.device);
    bool may_be_peak = count_on_device(device, request, context);
    /* Memory that went with a closed descriptor must not add to a peak. */
    if (may_be_peak || location.kind == KIND_PINNED)
        descriptors_check();
    struct gpu_allocation allocation = {WORD(context), location.device, request->origin,
                                        request->is_imported, request->is_estimated};
    PUSH_WITH(allocation, GPU_ALLOC, .address = request->address, .bytes = request->bytes,
              .stack = call_stack(call), .kind = location.kind);
    call_end_change(call);
    if (may_be_peak)
        measure_level(device);
}

void report_allocation(struct call *call, struct request request)
{
    if (is_worth_reporting(call))
        report(call, &request, NULL);
}

void report_context_allocation(struct call *call, struct request request)
{
    if (!is_worth_reporting(call))
        return;
    CUcontext context = context_refresh();
    request.location.device = device_current();
    if (call_succeeded(call))
        contexts_adopt(request.location.device, context);
    else if (request.location.kind == KIND_PINNED)
        request.location.device = NO_DEVICE;
    report(call, &request, context);
}

void report_plain_allocation(struct call *call, enum space_kind kind, enum origin origin,
                             uint64_t address, uint64_t bytes)
{
    report_context_allocation(call,
                              (struct request){address, bytes, origin, .location.kind = kind});
}

void report_pitched_allocation(struct call *call, uint64_t address, const size_t *pitch,
                               size_t width, size_t rows)
{
    uint64_t bytes;
    if (__builtin_mul_overflow(address && pitch ? *pitch : width, rows, &bytes))
        bytes = UINT64_MAX;
    report_plain_allocation(call, KIND_DEVICE, ORIGIN_PLAIN, address, bytes);
}

static int device_of_stream(CUstream stream)
{
    CUcontext context, current = context_refresh();
    bool is_elsewhere = stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD &&
                        DRIVER(cuStreamGetCtx, stream, &context) == CUDA_SUCCESS &&
                        context != current;
    const struct known_device *device = is_elsewhere ? device_of_context(context) : NULL;
    return device ? device->ordinal : device_current();
}

void report_stream_allocation(struct call *call, uint64_t address, uint64_t bytes,
                              CUmemoryPool pool, CUstream stream)
{
    if (!is_worth_reporting(call))
        return;
    if (address && call_is_captured(call, stream)) {
        open_calls.is_reported = true;
        return PUSH(GPU_GRAPH_SITE, .address = address, .bytes = bytes, .stack = call_stack(call));
    }
    int device = device_of_stream(call_stream(call, stream));
    if (!pool)
        DRIVER(cuDeviceGetMemPool, &pool, device);
    struct request request = {address, bytes, ORIGIN_STREAM_ORDERED,
                              .location = stream_pools_locate(pool, device)};
    report(call, &request, NULL);
}

void report_foreign_range(struct call *call, uint64_t address, uint64_t bytes)
{
    struct gpu_allocation allocation = {.device = NO_DEVICE, .origin = ORIGIN_FOREIGN};
    if (call_succeeded(call) && address)
        PUSH_WITH(allocation, GPU_ALLOC, .address = address, .bytes = bytes, .kind = KIND_DEVICE);
}

void begin_release(struct call *call, enum release_target target, enum origin origin,
                   uint64_t address, uint64_t bytes)
{
    /* The runtime's hook has announced it: the runtime may refuse a bad pointer by itself. */
    if (open_calls.is_releasing)
        return;
    if (target == RELEASE_BLOCK && origin == ORIGIN_PLAIN)
        headroom_give_back(address);
    call_begin_change(call);
    open_calls.is_releasing = call->is_releasing = true;
    struct gpu_release release = {call_name(call), target, origin};
    PUSH_WITH(release, GPU_FREE, .address = address, .bytes = bytes, .stack = call_stack(call));
}

void begin_free(struct call *call, enum origin origin, uint64_t address)
{
    if (address)
        begin_release(call, RELEASE_BLOCK, origin, address, 0);
}

void begin_stream_free(struct call *call, uint64_t address, CUstream stream)
{
    if (!call_is_captured(call, stream))
        begin_free(call, ORIGIN_PLAIN, address);
}

static bool blames_argument(int result)
{
    enum { RUNTIME_INVALID_HOST_POINTER = 16, RUNTIME_INVALID_DEVICE_POINTER = 17 };
    return result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_HANDLE ||
           result == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED ||
           result == RUNTIME_INVALID_HOST_POINTER || result == RUNTIME_INVALID_DEVICE_POINTER;
}

void withdraw_release(struct call *call)
{
    if (!call->is_releasing)
        return;
    PUSH(GPU_RESTORE, .bytes = blames_argument(call->result));
    open_calls.is_releasing = call->is_releasing = false;
    validation_trap();
}

void end_release(struct call *call)
{
    if (!call_succeeded(call))
        withdraw_release(call);
    if (!call->is_releasing)
        return;
    PUSH(GPU_RELEASED);
    open_calls.is_releasing = call->is_releasing = false;
}
