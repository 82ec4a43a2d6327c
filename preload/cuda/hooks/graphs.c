/* Hooks for graphs. The life of a graph's memory starts when the graph is launched. What an
 * executable graph itself takes is measured, and counts with the loaded kernels. */
#include "preload/cuda/capturing.h"
#include "preload/cuda/graph_steps.h"
#include "preload/cuda/headroom.h"
#include "preload/cuda/hook.h"
#include "preload/cuda/loading.h"
#include "preload/cuda/memory.h"

static void report_instantiation(struct call *call, uint64_t executable, CUgraph graph,
                                 uint64_t flags)
{
    end_load(call);
    if (!executable)
        return;
    PUSH(GPU_GRAPH_DESTROY, .address = executable);
    graph_describe(call, (CUgraphExec)executable, graph,
                   flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH ? GRAPH_FREES_ON_LAUNCH
                                                                           : 0);
}

static void report_update(const struct call *call, CUgraphExec executable, CUgraph graph)
{
    if (call_succeeded(call))
        graph_describe(call, executable, graph, 0);
}

static void report_enabling(const struct call *call, CUgraphExec executable, CUgraphNode node,
                            bool is_on)
{
    if (call_succeeded(call))
        PUSH_WITH(is_on, GPU_GRAPH_ENABLE, .address = WORD(executable), .bytes = WORD(node));
}

static void begin_graph_launch(struct call *call, CUgraphExec executable)
{
    begin_first_load(call, WORD(executable));
    if (graphs_have_memory)
        begin_allocation(call);
}

/* What the graph allocated is not known here. It stays reserved, so a later poll will see it. */
static void forget_headroom(void)
{
    devices_for_each (device)
        if (device->has_graph_memory)
            headroom_forget(device);
}

static void end_graph_launch(struct call *call, CUgraphExec executable, CUstream stream)
{
    struct gpu_target target = {WORD(last_context), .stream = WORD(call_stream(call, stream))};
    bool may_allocate = call->is_changing;
    if (call_succeeded(call) && !call_is_captured(call, stream))
        PUSH_WITH(target, GPU_GRAPH_LAUNCH, .address = WORD(executable));
    end_load(call);
    if (may_allocate && call_succeeded(call))
        forget_headroom();
    else if (!call->first_sight && call->result == CUDA_ERROR_OUT_OF_MEMORY)
        report_plain_allocation(call, KIND_DEVICE, ORIGIN_GRAPH, 0, UNKNOWN_REQUEST);
}

static void begin_graph_destroy(struct call *call, CUgraphExec executable)
{
    seen_remove(seen_key(WORD(executable)));
    PUSH(GPU_GRAPH_DESTROY, .address = WORD(executable));
    begin_load(call);
}

// clang-format off
HOOK(cuGraphAddMemAllocNode, , 11040,
    (CUgraphNode *out, CUgraph graph, const CUgraphNode *after, size_t count,
     CUDA_MEM_ALLOC_NODE_PARAMS *block), (out, graph, after, count, block),
    NOTHING,
    if (call_succeeded(call))
        PUSH(GPU_GRAPH_SITE, .address = block->dptr, .bytes = block->bytesize,
             .stack = call_stack(call)))

HOOK(cuGraphInstantiate, , 10000,
    (CUgraphExec *out, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_bytes),
    (out, graph, culprit, log, log_bytes),
    begin_load(call), report_instantiation(call, OUTPUT(out), graph, 0))
HOOK(cuGraphInstantiate, _v2, 11000,
    (CUgraphExec *out, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_bytes),
    (out, graph, culprit, log, log_bytes),
    begin_load(call), report_instantiation(call, OUTPUT(out), graph, 0))
HOOK(cuGraphInstantiateWithFlags, , 11040,
    (CUgraphExec *out, CUgraph graph, unsigned long long flags), (out, graph, flags),
    begin_load(call), report_instantiation(call, OUTPUT(out), graph, flags))
TWIN_HOOK(cuGraphInstantiateWithParams, , 12000, _ptsz, 12000,
    (CUgraphExec *out, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *options),
    (out, graph, options),
    begin_load(call), report_instantiation(call, OUTPUT(out), graph, options ? options->flags : 0))
HOOK(cuGraphExecUpdate, , 10020,
    (CUgraphExec executable, CUgraph graph, CUgraphNode *culprit, void *outcome),
    (executable, graph, culprit, outcome),
    NOTHING, report_update(call, executable, graph))
HOOK(cuGraphExecUpdate, _v2, 12000, (CUgraphExec executable, CUgraph graph, void *outcome),
    (executable, graph, outcome),
    NOTHING, report_update(call, executable, graph))
HOOK(cuGraphNodeSetEnabled, , 11060, (CUgraphExec executable, CUgraphNode node, unsigned is_on),
    (executable, node, is_on),
    NOTHING, report_enabling(call, executable, node, is_on))
TWIN_HOOK(cuGraphLaunch, , 10000, _ptsz, 10000, (CUgraphExec executable, CUstream stream),
    (executable, stream),
    begin_graph_launch(call, executable), end_graph_launch(call, executable, stream))
HOOK(cuGraphExecDestroy, , 10000, (CUgraphExec executable), (executable),
    begin_graph_destroy(call, executable), end_load(call))
// clang-format on
