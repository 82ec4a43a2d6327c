/* Hooks that begin and end stream captures. */
#include "preload/cuda/capturing.h"

#include "preload/cuda/hook.h"

static void after_begin_capture(const struct call *call)
{
    open_captures -= !call_succeeded(call);
}

/* A capture that was invalidated ends with an error, but it ends. */
static void after_end_capture(const struct call *call, CUstream stream)
{
    if (call->was_capturing && !stream_is_capturing(call_stream(call, stream)))
        open_captures--;
}

// clang-format off
TWIN_HOOK(cuStreamBeginCapture, , 10000, _ptsz, 10000, (CUstream stream), (stream),
    open_captures++, after_begin_capture(call))
TWIN_HOOK(cuStreamBeginCapture, _v2, 10010, _ptsz, 10010,
    (CUstream stream, CUstreamCaptureMode mode), (stream, mode),
    open_captures++, after_begin_capture(call))
TWIN_HOOK(cuStreamBeginCaptureToGraph, , 12030, _ptsz, 12030,
    (CUstream stream, CUgraph graph, const CUgraphNode *nodes, const void *edges, size_t count,
     CUstreamCaptureMode mode), (stream, graph, nodes, edges, count, mode),
    open_captures++, after_begin_capture(call))
TWIN_HOOK(cuStreamEndCapture, , 10000, _ptsz, 10000,
    (CUstream stream, CUgraph *graph), (stream, graph),
    call->was_capturing = call_is_captured(call, stream), after_end_capture(call, stream))
// clang-format on
