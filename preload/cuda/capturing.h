/* Whether a stream is being captured into a graph, where calls only make nodes. Any thread, between
 * thread_enter and thread_leave. */
#pragma once

#include "preload/cuda/call.h"

/* While it is 0 no stream is capturing, and there is no need to ask the driver. */
extern atomic_int open_captures;

bool stream_is_capturing(CUstream stream);

/* `stream` is as the call was given it. */
static inline bool call_is_captured(const struct call *call, CUstream stream)
{
    /* A runtime that bypasses our driver hooks can begin a capture unseen. */
    return (atomic_load_explicit(&open_captures, memory_order_relaxed) || call->hook->is_runtime) &&
           stream_is_capturing(call_stream(call, stream));
}
