/* Events. A stream's clock advances by GPUSIM_KERNEL_NS with each kernel, and by nothing else. */
#include "tests/sim/driver/block.h"
#include "tests/sim/driver/stream.h"

struct CUevent_st {
    struct object object;
    CUcontext context;
    unsigned flags;
    CUstream stream; /* NULL until recorded. The ids tell whether these two still exist. */
    struct capture *capture;
    uint64_t stream_id, capture_id;
    uint64_t kernels_before;
};

static struct object_kind events = {.size = sizeof(struct CUevent_st)};

static bool still_exists(const struct object *object, uint64_t id)
{
    return object->kind && object->id == id;
}

static struct capture *open_capture(CUevent event)
{
    bool open = event->capture && still_exists(&event->capture->object, event->capture_id);
    return open ? event->capture : NULL;
}

void events_end_context(CUcontext context)
{
    FOR_EACH (CUevent, event, &events)
        if (event->context == context)
            object_delete(event);
}

static CUresult create(CUevent *event, unsigned flags)
{
    CUcontext context;
    TRY(context_current(&context));
    REQUIRE(event, INVALID_VALUE);
    *event = object_new(&events);
    (*event)->context = context;
    (*event)->flags = flags;
    return CUDA_SUCCESS;
}

static CUresult destroy(CUevent event)
{
    REQUIRE(object_is(event, &events), INVALID_HANDLE);
    object_delete(event);
    return CUDA_SUCCESS;
}

static CUresult record(CUevent event, CUstream stream, unsigned flags)
{
    TRY(stream_use(&stream));
    REQUIRE(object_is(event, &events) && event->context == stream->context, INVALID_HANDLE);
    REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL, INVALID_VALUE);
    event->stream = stream;
    event->stream_id = stream->object.id;
    event->kernels_before = stream->launched;
    event->capture = stream->capture;
    event->capture_id = stream->capture ? stream->capture->object.id : 0;
    return CUDA_SUCCESS;
}

static CUresult wait_for(CUevent event, bool blocking)
{
    REQUIRE(object_is(event, &events), INVALID_HANDLE);
    if (open_capture(event))
        return capture_break(event->capture, CUDA_ERROR_CAPTURED_EVENT);
    REQUIRE(!event->capture, CAPTURED_EVENT);
    TRY(capture_check_unsafe_call());
    CUstream stream = event->stream;
    if (stream && still_exists(&stream->object, event->stream_id)) {
        REQUIRE(blocking || !settings()->busy || stream->finished >= event->kernels_before,
                NOT_READY);
        stream_finish(stream, event->kernels_before);
    }
    if (blocking)
        pools_trim_to_thresholds();
    return CUDA_SUCCESS;
}

static CUresult elapsed(float *milliseconds, CUevent start, CUevent end)
{
    REQUIRE(milliseconds, INVALID_VALUE);
    REQUIRE(object_is(start, &events) && object_is(end, &events), INVALID_HANDLE);
    REQUIRE(start->stream && end->stream, INVALID_HANDLE);
    REQUIRE(!((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING), INVALID_HANDLE);
    TRY(wait_for(start, false));
    TRY(wait_for(end, false));
    int64_t kernels = end->kernels_before - start->kernels_before;
    *milliseconds = (float)((double)kernels * (double)settings()->kernel_ns / 1e6);
    return CUDA_SUCCESS;
}

/* Waiting for a captured event draws the stream into that capture. */
static CUresult stream_wait(CUstream stream, CUevent event, unsigned flags)
{
    TRY(stream_use(&stream));
    REQUIRE(object_is(event, &events), INVALID_HANDLE);
    REQUIRE(flags <= CU_EVENT_WAIT_EXTERNAL, INVALID_VALUE);
    if (!stream->capture) {
        stream->capture = open_capture(event);
        stream->last_captured = NULL;
    }
    return CUDA_SUCCESS;
}

EXPORT(cuEventCreate, (CUevent * event, unsigned flags), create(event, flags))
EXPORT(cuEventDestroy, (CUevent event), destroy(event))
EXPORT(cuEventDestroy_v2, (CUevent event), destroy(event))
EXPORT_TWINS(cuEventRecord, _ptsz, (CUevent event, CUstream stream), record(event, stream, 0))
EXPORT_TWINS(cuEventRecordWithFlags, _ptsz, (CUevent event, CUstream stream, unsigned flags),
             record(event, stream, flags))
EXPORT(cuEventQuery, (CUevent event), wait_for(event, false))
EXPORT(cuEventSynchronize, (CUevent event), wait_for(event, true))
EXPORT(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end),
       elapsed(milliseconds, start, end))
EXPORT(cuEventElapsedTime_v2, (float *milliseconds, CUevent start, CUevent end),
       elapsed(milliseconds, start, end))
EXPORT_TWINS(cuStreamWaitEvent, _ptsz, (CUstream stream, CUevent event, unsigned flags),
             stream_wait(stream, event, flags))
