/* Streams, the work that goes into them, and capture. Work takes effect when it is submitted; only
 * the knowledge that a kernel has finished waits for a synchronize or query. Call only under the
 * driver's lock. */
#pragma once

#include "tests/sim/driver/device.h"

struct CUstream_st {
    struct object object;
    CUcontext context;
    unsigned flags;
    int priority;
    const struct thread *default_of; /* The thread whose per-thread default stream this is. */
    uint64_t launched, finished;     /* Kernels. */
    struct capture *capture;
    CUgraphNode last_captured;
};

struct capture {
    struct object object;
    CUstream origin;
    CUgraph graph;
    CUstreamCaptureMode mode;
    const struct thread *thread;
    bool invalidated;
};

/* One operation, whether it runs now or becomes a node of a graph. */
struct work {
    CUgraphNodeType type;
    union {
        CUDA_KERNEL_NODE_PARAMS kernel;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_HOST_NODE_PARAMS host;
        struct {
            CUDA_MEM_ALLOC_NODE_PARAMS parameters;
            const char *label;
        } allocation;
        CUdeviceptr freed;
        CUgraph child;
    };
};

extern struct object_kind streams;

CUstream stream_new(CUcontext context, unsigned flags);
/* Turns 0, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD into streams, and checks any other. */
CUresult stream_resolve(CUstream *stream);
/* The same, for a call that puts work into the stream or waits for it. */
CUresult stream_use(CUstream *stream);
CUresult stream_submit(CUstream stream, const struct work *work);
void stream_finish(CUstream stream, uint64_t kernels);
CUresult streams_synchronize_context(CUcontext context);

CUresult work_run(CUstream stream, const struct work *work);
CUresult kernel_run(CUstream stream, const CUDA_KERNEL_NODE_PARAMS *kernel);
CUresult copy_run(const CUDA_MEMCPY3D *copy);
CUresult fill_run(const CUDA_MEMSET_NODE_PARAMS *fill);
CUresult graph_memory_allocate(const struct work *work);
CUresult graph_run(CUstream stream, CUgraph graph);

extern int captures_in_progress;

CUresult capture_append(CUstream stream, const struct work *work);
void capture_end(struct capture *capture);
/* Each of these invalidates the captures that the call in progress conflicts with. */
CUresult capture_break(struct capture *capture, CUresult error);
CUresult capture_check_unsafe_call(void);
CUresult capture_check_legacy_use(CUstream stream);
