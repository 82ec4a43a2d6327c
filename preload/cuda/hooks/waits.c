/* Hooks by which the program learns that kernels have completed. */
#include "preload/cuda/capturing.h"
#include "preload/cuda/devices.h"
#include "preload/cuda/hook.h"

static struct gpu_target of_context(CUcontext context)
{
    if (!context)
        context = usage_has_closed ? last_context : context_refresh();
    return (struct gpu_target){.context = WORD(context)};
}

/* Default streams are told apart by their context, which must be the one that launches assume. */
static struct gpu_target of_stream(const struct call *call, CUstream stream)
{
    return (struct gpu_target){WORD(context_assumed()), .stream = WORD(call_stream(call, stream))};
}

static struct gpu_target of_event(CUevent event)
{
    return (struct gpu_target){.event = WORD(event)};
}

static void begin_wait(struct gpu_target target)
{
    PUSH_WITH(target, GPU_WAIT);
}

static void end_wait(const struct call *call)
{
    PUSH(GPU_WAIT_END, .bytes = call_succeeded(call));
}

static void found_idle(struct gpu_target target)
{
    PUSH_WITH(target, GPU_IDLE);
}

static void recorded(CUevent event, struct gpu_target target)
{
    PUSH_WITH(target, GPU_EVENT_RECORD, .address = WORD(event));
}

/* Under capture an event stands for nodes, not for work that was launched. */
static void report_event_record(const struct call *call, CUevent event, CUstream stream)
{
    if (!call_succeeded(call))
        return;
    if (call_is_captured(call, stream))
        PUSH(GPU_EVENT_DESTROY, .address = WORD(event));
    else
        recorded(event, of_stream(call, stream));
}

// clang-format off
HOOK(cuCtxSynchronize, , 2000, (), (),
    begin_wait(of_context(NULL)), end_wait(call))
HOOK(cuCtxSynchronize, _v2, 13000, (CUcontext context), (context),
    begin_wait(of_context(context)), end_wait(call))
HOOK(cuCtxRecordEvent, , 12050, (CUcontext context, CUevent event), (context, event),
    NOTHING, if (call_succeeded(call)) recorded(event, of_context(context)))

TWIN_HOOK(cuStreamSynchronize, , 2000, _ptsz, 7000, (CUstream stream), (stream),
    begin_wait(of_stream(call, stream)), end_wait(call))
TWIN_HOOK(cuStreamQuery, , 2000, _ptsz, 7000, (CUstream stream), (stream),
    NOTHING, if (call_succeeded(call)) found_idle(of_stream(call, stream)))
HOOK(cuStreamDestroy, , 2000, (CUstream stream), (stream),
    PUSH(GPU_STREAM_DESTROY, .address = WORD(stream)), NOTHING)
HOOK(cuStreamDestroy, _v2, 4000, (CUstream stream), (stream),
    PUSH(GPU_STREAM_DESTROY, .address = WORD(stream)), NOTHING)

TWIN_HOOK(cuEventRecord, , 2000, _ptsz, 7000, (CUevent event, CUstream stream), (event, stream),
    NOTHING, report_event_record(call, event, stream))
TWIN_HOOK(cuEventRecordWithFlags, , 11010, _ptsz, 11010,
    (CUevent event, CUstream stream, unsigned flags), (event, stream, flags),
    NOTHING, report_event_record(call, event, stream))
HOOK(cuEventSynchronize, , 2000, (CUevent event), (event),
    begin_wait(of_event(event)), end_wait(call))
HOOK(cuEventQuery, , 2000, (CUevent event), (event),
    NOTHING, if (call_succeeded(call)) found_idle(of_event(event)))
HOOK(cuEventDestroy, , 2000, (CUevent event), (event),
    PUSH(GPU_EVENT_DESTROY, .address = WORD(event)), NOTHING)
HOOK(cuEventDestroy, _v2, 4000, (CUevent event), (event),
    PUSH(GPU_EVENT_DESTROY, .address = WORD(event)), NOTHING)
// clang-format on
