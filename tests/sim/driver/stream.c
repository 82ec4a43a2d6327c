#include "tests/sim/driver/stream.h"

#include <pthread.h>

#include "tests/sim/driver/block.h"

struct object_kind streams = {.size = sizeof(struct CUstream_st)};

CUstream stream_new(CUcontext context, unsigned flags)
{
    CUstream stream = object_new(&streams);
    stream->context = context;
    stream->flags = flags;
    return stream;
}

static CUstream per_thread_stream(CUcontext context)
{
    FOR_EACH (CUstream, stream, &streams)
        if (stream->context == context && stream->default_of == &this_thread)
            return stream;
    CUstream stream = stream_new(context, 0);
    stream->default_of = &this_thread;
    return stream;
}

CUresult stream_resolve(CUstream *stream)
{
    CUstream handle = *stream;
    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
        return object_is(handle, &streams) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
    CUcontext context;
    TRY(context_current(&context));
    bool per_thread = handle ? handle == CU_STREAM_PER_THREAD : this_thread.per_thread;
    *stream = per_thread ? per_thread_stream(context) : context->legacy_stream;
    return CUDA_SUCCESS;
}

CUresult stream_use(CUstream *stream)
{
    TRY(stream_resolve(stream));
    return captures_in_progress ? capture_check_legacy_use(*stream) : CUDA_SUCCESS;
}

static void *run_callback(void *parameters)
{
    const CUDA_HOST_NODE_PARAMS *host = parameters;
    this_thread.in_callback = true;
    host->fn(host->userData);
    return NULL;
}

/* On a thread of the driver's, as on a device, but before the call that submitted it returns. */
static CUresult call_back(CUDA_HOST_NODE_PARAMS host)
{
    pthread_t thread;
    driver_unlock();
    bool started = pthread_create(&thread, NULL, run_callback, &host) == 0;
    if (started)
        pthread_join(thread, NULL);
    driver_lock();
    return started ? CUDA_SUCCESS : CUDA_ERROR_OPERATING_SYSTEM;
}

CUresult work_run(CUstream stream, const struct work *work)
{
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return kernel_run(stream, &work->kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return copy_run(&work->copy);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return fill_run(&work->fill);
    case CU_GRAPH_NODE_TYPE_HOST:
        return call_back(work->host);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return graph_memory_allocate(work);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return memory_free(work->freed);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return graph_run(stream, work->child);
    default:
        return CUDA_SUCCESS;
    }
}

CUresult stream_submit(CUstream stream, const struct work *work)
{
    TRY(stream_use(&stream));
    return stream->capture ? capture_append(stream, work) : work_run(stream, work);
}

void stream_finish(CUstream stream, uint64_t kernels)
{
    if (kernels <= stream->finished)
        return;
    stream->context->kernels_in_flight -= kernels - stream->finished;
    ledger.kernels_in_flight -= kernels - stream->finished;
    stream->finished = kernels;
}

static void finish_context(CUcontext context)
{
    FOR_EACH (CUstream, stream, &streams)
        if (stream->context == context)
            stream->finished = stream->launched;
    ledger.kernels_in_flight -= context->kernels_in_flight;
    context->kernels_in_flight = 0;
}

CUresult streams_synchronize_context(CUcontext context)
{
    FOR_EACH (CUstream, stream, &streams)
        if (stream->context == context && stream->capture)
            return capture_break(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    finish_context(context);
    pools_trim_to_thresholds();
    return CUDA_SUCCESS;
}

static void delete_stream(CUstream stream)
{
    if (stream->capture && stream->capture->origin == stream)
        capture_end(stream->capture);
    object_delete(stream);
}

void streams_end_context(CUcontext context)
{
    finish_context(context);
    FOR_EACH (CUstream, stream, &streams)
        if (stream->context == context)
            delete_stream(stream);
}

static CUresult create(CUstream *stream, unsigned flags, int priority)
{
    CUcontext context;
    TRY(context_current(&context));
    REQUIRE(stream && flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    *stream = stream_new(context, flags);
    (*stream)->priority = priority;
    return CUDA_SUCCESS;
}

static CUresult destroy(CUstream stream)
{
    REQUIRE(object_is(stream, &streams), INVALID_HANDLE);
    delete_stream(stream);
    return CUDA_SUCCESS;
}

static CUresult wait_for(CUstream stream, bool blocking)
{
    TRY(stream_use(&stream));
    if (stream->capture)
        return capture_break(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    TRY(capture_check_unsafe_call());
    REQUIRE(blocking || !settings()->busy || stream->finished == stream->launched, NOT_READY);
    stream_finish(stream, stream->launched);
    if (blocking)
        pools_trim_to_thresholds();
    return CUDA_SUCCESS;
}

static CUresult launch_host_function(CUstream stream, CUhostFn function, void *data)
{
    REQUIRE(function, INVALID_VALUE);
    return stream_submit(stream, &(struct work){CU_GRAPH_NODE_TYPE_HOST, .host = {function, data}});
}

struct stream_callback {
    CUstreamCallback function;
    CUstream stream;
    void *data;
};

static void run_stream_callback(void *data)
{
    const struct stream_callback *callback = data;
    callback->function(callback->stream, CUDA_SUCCESS, callback->data);
}

static CUresult add_callback(struct stream_callback callback, unsigned flags)
{
    CUstream stream = callback.stream;
    TRY(stream_use(&stream));
    REQUIRE(callback.function && flags == 0, INVALID_VALUE);
    if (stream->capture)
        return capture_break(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return call_back((CUDA_HOST_NODE_PARAMS){run_stream_callback, &callback});
}

EXPORT(cuStreamCreate, (CUstream * stream, unsigned flags), create(stream, flags, 0))
EXPORT(cuStreamCreateWithPriority, (CUstream * stream, unsigned flags, int priority),
       create(stream, flags, priority))
EXPORT(cuStreamDestroy, (CUstream stream), destroy(stream))
EXPORT(cuStreamDestroy_v2, (CUstream stream), destroy(stream))
EXPORT_TWINS(cuStreamSynchronize, _ptsz, (CUstream stream), wait_for(stream, true))
EXPORT_TWINS(cuStreamQuery, _ptsz, (CUstream stream), wait_for(stream, false))
EXPORT_TWINS(cuLaunchHostFunc, _ptsz, (CUstream stream, CUhostFn function, void *data),
             launch_host_function(stream, function, data))
EXPORT_TWINS(cuStreamAddCallback, _ptsz,
             (CUstream stream, CUstreamCallback function, void *data, unsigned flags),
             add_callback((struct stream_callback){function, stream, data}, flags))

#define EXPORT_PROPERTY(name, type, value)                       \
    static CUresult read_##name(CUstream stream, type *property) \
    {                                                            \
        TRY(stream_resolve(&stream));                            \
        REQUIRE(property, INVALID_VALUE);                        \
        *property = value;                                       \
        return CUDA_SUCCESS;                                     \
    }                                                            \
    EXPORT_TWINS(name, _ptsz, (CUstream stream, type * property), read_##name(stream, property))

EXPORT_PROPERTY(cuStreamGetCtx, CUcontext, stream->context)
EXPORT_PROPERTY(cuStreamGetDevice, CUdevice, device_ordinal(stream->context->device))
EXPORT_PROPERTY(cuStreamGetFlags, unsigned, stream->flags)
EXPORT_PROPERTY(cuStreamGetPriority, int, stream->priority)
EXPORT_PROPERTY(cuStreamGetId, unsigned long long, stream->object.id)

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    ENTER();
    if (least)
        *least = 0;
    if (greatest)
        *greatest = -5;
    return CUDA_SUCCESS;
}
