/* Stream capture, and the calls that invalidate it. Every invalidation is recorded as forbidden. */
#include "tests/sim/driver/graph.h"

static struct object_kind captures = {.size = sizeof(struct capture)};
int captures_in_progress;

CUresult capture_break(struct capture *capture, CUresult error)
{
    capture->invalidated = true;
    forbid("broke_a_capture");
    return error;
}

CUresult capture_check_unsafe_call(void)
{
    CUstreamCaptureMode mode = this_thread.capture_mode;
    if (!captures_in_progress || mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_SUCCESS;
    CUresult result = CUDA_SUCCESS;
    FOR_EACH (struct capture *, capture, &captures) {
        bool conflicts = capture->thread == &this_thread
                             ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                             : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                                   mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
        if (conflicts)
            result = capture_break(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

/* The legacy stream waits for every blocking stream of its context, captured ones too. */
static struct capture *capture_behind_legacy(CUstream legacy)
{
    if (legacy != legacy->context->legacy_stream)
        return NULL;
    FOR_EACH (CUstream, stream, &streams)
        if (stream->capture && stream->context == legacy->context &&
            !(stream->flags & CU_STREAM_NON_BLOCKING))
            return stream->capture;
    return NULL;
}

CUresult capture_check_legacy_use(CUstream stream)
{
    struct capture *capture = capture_behind_legacy(stream);
    return capture ? capture_break(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) : CUDA_SUCCESS;
}

CUresult capture_append(CUstream stream, const struct work *work)
{
    REQUIRE(!stream->capture->invalidated, STREAM_CAPTURE_INVALIDATED);
    CUgraphNode previous = stream->last_captured;
    return graph_add(&stream->last_captured, stream->capture->graph, &previous, previous != NULL,
                     work);
}

void capture_end(struct capture *capture)
{
    FOR_EACH (CUstream, stream, &streams)
        if (stream->capture == capture)
            stream->capture = NULL;
    object_delete(capture);
    captures_in_progress--;
}

/* With `graph` NULL the capture makes its own. */
static CUresult begin(CUstream stream, CUgraph graph, CUstreamCaptureMode mode)
{
    TRY(stream_resolve(&stream));
    REQUIRE(stream != stream->context->legacy_stream, STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture, ILLEGAL_STATE);
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    struct capture *capture = object_new(&captures);
    capture->origin = stream;
    capture->graph = graph ? graph : object_new(&graphs);
    capture->mode = mode;
    capture->thread = &this_thread;
    stream->capture = capture;
    stream->last_captured = NULL;
    captures_in_progress++;
    return CUDA_SUCCESS;
}

static CUresult end(CUstream stream, CUgraph *graph)
{
    TRY(stream_resolve(&stream));
    struct capture *capture = stream->capture;
    REQUIRE(capture, ILLEGAL_STATE);
    REQUIRE(capture->origin == stream, STREAM_CAPTURE_UNMATCHED);
    REQUIRE(capture->thread == &this_thread || capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED,
            STREAM_CAPTURE_WRONG_THREAD);
    bool invalidated = capture->invalidated;
    if (invalidated)
        graph_delete(capture->graph);
    if (graph)
        *graph = invalidated ? NULL : capture->graph;
    capture_end(capture);
    return invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

static CUresult get_info(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                         CUgraph *graph, const CUgraphNode **dependencies, size_t *count)
{
    TRY(stream_resolve(&stream));
    REQUIRE(status, INVALID_VALUE);
    REQUIRE(!captures_in_progress || !capture_behind_legacy(stream), STREAM_CAPTURE_IMPLICIT);
    const struct capture *capture = stream->capture;
    *status = !capture               ? CU_STREAM_CAPTURE_STATUS_NONE
              : capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                     : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDA_SUCCESS;
    if (id)
        *id = capture->object.id;
    if (graph)
        *graph = capture->graph;
    if (dependencies)
        *dependencies = &stream->last_captured;
    if (count)
        *count = stream->last_captured != NULL;
    return CUDA_SUCCESS;
}

static CUresult exchange_mode(CUstreamCaptureMode *mode)
{
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    CUstreamCaptureMode previous = this_thread.capture_mode;
    this_thread.capture_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

EXPORT_TWINS(cuStreamBeginCapture, _ptsz, (CUstream stream),
             begin(stream, NULL, CU_STREAM_CAPTURE_MODE_GLOBAL))
EXPORT_TWINS(cuStreamBeginCapture_v2, _ptsz, (CUstream stream, CUstreamCaptureMode mode),
             begin(stream, NULL, mode))
EXPORT_TWINS(cuStreamEndCapture, _ptsz, (CUstream stream, CUgraph *graph), end(stream, graph))
EXPORT_TWINS(cuStreamIsCapturing, _ptsz, (CUstream stream, CUstreamCaptureStatus *status),
             get_info(stream, status, NULL, NULL, NULL, NULL))
EXPORT_TWINS(cuStreamGetCaptureInfo, _ptsz,
             (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id),
             get_info(stream, status, id, NULL, NULL, NULL))
EXPORT_TWINS(cuStreamGetCaptureInfo_v2, _ptsz,
             (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
              const CUgraphNode **dependencies, size_t *count),
             get_info(stream, status, id, graph, dependencies, count))
EXPORT(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode * mode), exchange_mode(mode))

#if CUDA_VERSION >= 12030
static CUresult begin_in_graph(CUstream stream, CUgraph graph, const CUgraphNode *dependencies,
                               const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode)
{
    (void)edges;
    REQUIRE(object_is(graph, &graphs) && (dependencies || !count), INVALID_VALUE);
    return begin(stream, graph, mode);
}

static CUresult get_default_edge(const CUgraphEdgeData **edges)
{
    static const CUgraphEdgeData default_edge;
    if (edges)
        *edges = &default_edge;
    return CUDA_SUCCESS;
}

EXPORT_TWINS(cuStreamBeginCaptureToGraph, _ptsz,
             (CUstream stream, CUgraph graph, const CUgraphNode *dependencies,
              const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode),
             begin_in_graph(stream, graph, dependencies, edges, count, mode))
EXPORT_TWINS(cuStreamGetCaptureInfo_v3, _ptsz,
             (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
              const CUgraphNode **dependencies, const CUgraphEdgeData **edges, size_t *count),
             (get_default_edge(edges), get_info(stream, status, id, graph, dependencies, count)))
#endif
