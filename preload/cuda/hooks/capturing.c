/* Hooks that begin and end stream captures. */
#include "preload/cuda/capturing.h"

#include "preload/cuda/hook.h"

atomic_int open_captures;

/* Streams join a capture through events, so only the driver knows them all. */
bool stream_is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status;
    return stream != CU_STREAM_LEGACY && !usage_has_closed &&
           DRIVER(cuStreamIsCapturing, stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static void began(const struct call *call)
{
    open_captures -= !call_succeeded(call);
}

/* A capture that was invalidated ends with an error, but it ends. */
static void ended(const struct call *call, CUstream stream)
{
    if (call->was_capturing && !stream_is_capturing(call_stream(call, stream)))
        open_captures--;
}

// clang-format off
TWIN_HOOK(cuStreamBeginCapture, , 10000, _ptsz, 10000, (CUstream stream), (stream),
    open_captures++, began(call))
TWIN_HOOK(cuStreamBeginCapture, _v2, 10010, _ptsz, 10010,
    (CUstream stream, CUstreamCaptureMode mode), (stream, mode),
    open_captures++, began(call))
TWIN_HOOK(cuStreamBeginCaptureToGraph, , 12030, _ptsz, 12030,
    (CUstream stream, CUgraph graph, const CUgraphNode *nodes, const void *edges, size_t count,
     CUstreamCaptureMode mode), (stream, graph, nodes, edges, count, mode),
    open_captures++, began(call))
TWIN_HOOK(cuStreamEndCapture, , 10000, _ptsz, 10000,
    (CUstream stream, CUgraph *graph), (stream, graph),
    call->was_capturing = call_is_captured(call, stream), ended(call, stream))
// clang-format on
