/* Events. A stream's clock advances by GPUSIM_KERNEL_NS with each kernel, and by nothing else. */
#include "tests/sim/driver/block.h"
#include "tests/sim/driver/stream.h"

enum { MAX_POINTS = 8 };

/* The ids tell whether the stream and the capture still exist. */
struct CUevent_st {
    struct object object;
    CUcontext context;
    unsigned flags;
    struct point {
        CUstream stream;
        uint64_t stream_id, kernels_before;
    } points[MAX_POINTS];
    size_t point_count; /* 0 until recorded. */
    struct capture *capture;
    uint64_t capture_id;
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

static CUresult add_point(CUevent event, CUstream stream)
{
    REQUIRE(event->point_count < MAX_POINTS, NOT_SUPPORTED);
    event->points[event->point_count++] =
        (struct point){stream, stream->object.id, stream->launched};
    return CUDA_SUCCESS;
}

static CUresult record(CUevent event, CUstream stream, unsigned flags)
{
    TRY(stream_use(&stream));
    REQUIRE(object_is(event, &events) && event->context == stream->context, INVALID_HANDLE);
    REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL, INVALID_VALUE);
    event->capture = stream->capture;
    event->capture_id = stream->capture ? stream->capture->object.id : 0;
    event->point_count = 0;
    return add_point(event, stream);
}

/* The event stands for what each of the context's streams has launched so far. */
static CUresult record_context(CUcontext context, CUevent event)
{
    TRY(context_check(context));
    REQUIRE(object_is(event, &events) && event->context == context, INVALID_HANDLE);
    event->capture = NULL;
    event->point_count = 0;
    FOR_EACH (CUstream, stream, &streams)
        if (stream->context == context)
            TRY(add_point(event, stream));
    return CUDA_SUCCESS;
}

static CUresult wait_for(CUevent event, bool blocking)
{
    REQUIRE(object_is(event, &events), INVALID_HANDLE);
    if (open_capture(event))
        return capture_break(event->capture, CUDA_ERROR_CAPTURED_EVENT);
    REQUIRE(!event->capture, CAPTURED_EVENT);
    TRY(capture_check_unsafe_call());
    for (struct point *point = event->points; point < event->points + event->point_count; point++) {
        if (!still_exists(&point->stream->object, point->stream_id))
            continue;
        REQUIRE(blocking || !settings()->busy || point->stream->finished >= point->kernels_before,
                NOT_READY);
        stream_finish(point->stream, point->kernels_before);
    }
    if (blocking)
        pools_trim_to_thresholds();
    return CUDA_SUCCESS;
}

static CUresult elapsed(float *milliseconds, CUevent start, CUevent end)
{
    REQUIRE(milliseconds, INVALID_VALUE);
    REQUIRE(object_is(start, &events) && object_is(end, &events), INVALID_HANDLE);
    REQUIRE(start->point_count && end->point_count, INVALID_HANDLE);
    REQUIRE(!((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING), INVALID_HANDLE);
    TRY(wait_for(start, false));
    TRY(wait_for(end, false));
    int64_t kernels = end->points->kernels_before - start->points->kernels_before;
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
EXPORT(cuCtxRecordEvent, (CUcontext context, CUevent event), record_context(context, event))
EXPORT(cuEventQuery, (CUevent event), wait_for(event, false))
EXPORT(cuEventSynchronize, (CUevent event), wait_for(event, true))
EXPORT(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end),
       elapsed(milliseconds, start, end))
EXPORT(cuEventElapsedTime_v2, (float *milliseconds, CUevent start, CUevent end),
       elapsed(milliseconds, start, end))
EXPORT_TWINS(cuStreamWaitEvent, _ptsz, (CUstream stream, CUevent event, unsigned flags),
             stream_wait(stream, event, flags))
