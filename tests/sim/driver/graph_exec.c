/* Executable graphs, and the memory that their allocation nodes take when they run. */
#include "tests/sim/driver/block.h"
#include "tests/sim/driver/graph.h"

enum { GRAPH_CHUNK = 32 << 20 };

struct CUgraphExec_st {
    struct object object;
    CUgraph graph; /* A clone: the program may change or destroy its own. */
    cuuint64_t flags;
};

static struct object_kind executables = {.size = sizeof(struct CUgraphExec_st)};

CUresult graph_memory_plan(CUDA_MEM_ALLOC_NODE_PARAMS *parameters, struct work *work)
{
    REQUIRE(parameters && parameters->bytesize, INVALID_VALUE);
    REQUIRE(parameters->poolProps.location.type == CU_MEM_LOCATION_TYPE_DEVICE, NOT_SUPPORTED);
    struct device *device;
    TRY(device_at(parameters->poolProps.location.id, &device));
    struct block *block = block_new(ORIGIN_GRAPH, 0, parameters->bytesize);
    if (!block)
        return ledger_oom(device, parameters->bytesize);
    block->device = device;
    parameters->dptr = block->address;
    *work =
        (struct work){CU_GRAPH_NODE_TYPE_MEM_ALLOC, .allocation = {*parameters, this_thread.label}};
    return CUDA_SUCCESS;
}

static void raise_to(uint64_t *high, uint64_t level)
{
    if (level > *high)
        *high = level;
}

CUresult graph_memory_allocate(const struct work *work)
{
    struct block *block = block_starting_at(work->allocation.parameters.dptr);
    struct device *device = block->device;
    uint64_t needed = round_up(device->graph_used + block->bytes, GRAPH_CHUNK);
    uint64_t reserved = device->usage.bytes[USE_GRAPHS];
    if (needed > reserved && !device_take(device, USE_GRAPHS, needed - reserved))
        return ledger_oom(device, block->bytes);
    device->graph_used += block->bytes;
    raise_to(&device->graph_used_high, device->graph_used);
    raise_to(&device->graph_reserved_high, needed);
    block_count(block, &device->space, work->allocation.label);
    return CUDA_SUCCESS;
}

/* The address stays the node's, for the next launch. */
void graph_memory_free(struct block *block)
{
    block->device->graph_used -= block->bytes;
    block_uncount(block);
}

CUresult graph_run(CUstream stream, CUgraph graph)
{
    for (CUgraphNode node = graph->first; node; node = node->next)
        if (!node->disabled)
            TRY(work_run(stream, &node->work));
    return CUDA_SUCCESS;
}

static CUresult launch(CUgraphExec executable, CUstream stream)
{
    REQUIRE(object_is(executable, &executables), INVALID_VALUE);
    TRY(stream_use(&stream));
    if (stream->capture)
        return capture_break(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    for (CUgraphNode node = executable->graph->first; node; node = node->next) {
        if (node->work.type != CU_GRAPH_NODE_TYPE_MEM_ALLOC)
            continue;
        struct block *block = block_starting_at(node->work.allocation.parameters.dptr);
        if (!block->site)
            continue;
        REQUIRE(executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH, INVALID_VALUE);
        graph_memory_free(block);
    }
    TRY(graph_run(stream, executable->graph));
    ledger.graph_launches++;
    return CUDA_SUCCESS;
}

static CUresult instantiate(CUgraphExec *executable, CUgraph graph, cuuint64_t flags)
{
    REQUIRE(executable && object_is(graph, &graphs), INVALID_VALUE);
    *executable = object_new(&executables);
    (*executable)->graph = graph_clone(graph);
    (*executable)->flags = flags;
    return CUDA_SUCCESS;
}

static CUresult instantiate_with_log(CUgraphExec *executable, CUgraph graph, CUgraphNode *culprit,
                                     char *log, size_t log_bytes)
{
    if (culprit)
        *culprit = NULL;
    if (log && log_bytes)
        *log = '\0';
    return instantiate(executable, graph, 0);
}

static CUresult instantiate_with(CUgraphExec *executable, CUgraph graph,
                                 CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    REQUIRE(parameters, INVALID_VALUE);
    parameters->hErrNode_out = NULL;
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    TRY(instantiate(executable, graph, parameters->flags));
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return CUDA_SUCCESS;
}

EXPORT(cuGraphInstantiate,
       (CUgraphExec * executable, CUgraph graph, CUgraphNode *culprit, char *log, size_t bytes),
       instantiate_with_log(executable, graph, culprit, log, bytes))
EXPORT(cuGraphInstantiate_v2,
       (CUgraphExec * executable, CUgraph graph, CUgraphNode *culprit, char *log, size_t bytes),
       instantiate_with_log(executable, graph, culprit, log, bytes))
EXPORT(cuGraphInstantiateWithFlags,
       (CUgraphExec * executable, CUgraph graph, unsigned long long flags),
       instantiate(executable, graph, flags))
EXPORT_TWINS(cuGraphInstantiateWithParams, _ptsz,
             (CUgraphExec * executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters),
             instantiate_with(executable, graph, parameters))
EXPORT_TWINS(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream stream),
             launch(executable, stream))
EXPORT_TWINS(cuGraphUpload, _ptsz, (CUgraphExec executable, CUstream stream),
             object_is(executable, &executables) ? stream_use(&stream) : CUDA_ERROR_INVALID_VALUE)

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    ENTER();
    REQUIRE(object_is(executable, &executables), INVALID_VALUE);
    graph_delete(executable->graph);
    object_delete(executable);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecGetFlags(CUgraphExec executable, cuuint64_t *flags)
{
    ENTER();
    REQUIRE(object_is(executable, &executables) && flags, INVALID_VALUE);
    *flags = executable->flags;
    return CUDA_SUCCESS;
}

static bool same_shape(CUgraph left_graph, CUgraph right_graph)
{
    CUgraphNode left = left_graph->first, right = right_graph->first;
    for (; left && right; left = left->next, right = right->next)
        if (left->work.type != right->work.type)
            return false;
    return left == right;
}

static CUresult update(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *info)
{
    REQUIRE(object_is(executable, &executables) && object_is(graph, &graphs) && info,
            INVALID_VALUE);
    *info = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
    REQUIRE(same_shape(executable->graph, graph), GRAPH_EXEC_UPDATE_FAILURE);
    CUgraphNode node = executable->graph->first;
    for (CUgraphNode source = graph->first; source; source = source->next, node = node->next) {
        if (node->work.type == CU_GRAPH_NODE_TYPE_GRAPH) {
            graph_delete(node->work.child);
            node->work.child = graph_clone(source->work.child);
        } else {
            node->work = source->work;
        }
    }
    info->result = CU_GRAPH_EXEC_UPDATE_SUCCESS;
    return CUDA_SUCCESS;
}

static CUresult update_by_first_abi(CUgraphExec executable, CUgraph graph, CUgraphNode *culprit,
                                    CUgraphExecUpdateResult *outcome)
{
    REQUIRE(culprit && outcome, INVALID_VALUE);
    CUgraphExecUpdateResultInfo info = {0};
    CUresult result = update(executable, graph, &info);
    *culprit = info.errorNode;
    *outcome = info.result;
    return result;
}

EXPORT(cuGraphExecUpdate,
       (CUgraphExec executable, CUgraph graph, CUgraphNode *culprit,
        CUgraphExecUpdateResult *outcome),
       update_by_first_abi(executable, graph, culprit, outcome))
EXPORT(cuGraphExecUpdate_v2,
       (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *info),
       update(executable, graph, info))

static CUresult find_node(CUgraphExec executable, CUgraphNode *node)
{
    REQUIRE(object_is(executable, &executables), INVALID_VALUE);
    *node = graph_find_copy(executable->graph, *node);
    return *node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned enabled)
{
    ENTER();
    TRY(find_node(executable, &node));
    REQUIRE(node->work.type <= CU_GRAPH_NODE_TYPE_MEMSET, INVALID_VALUE);
    node->disabled = !enabled;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode node, unsigned *enabled)
{
    ENTER();
    TRY(find_node(executable, &node));
    REQUIRE(enabled, INVALID_VALUE);
    *enabled = !node->disabled;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    ENTER();
    TRY(find_node(executable, &node));
    REQUIRE(kernel && node->work.type == CU_GRAPH_NODE_TYPE_KERNEL, INVALID_VALUE);
    node->work.kernel = *kernel;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGraphMemTrim(CUdevice ordinal)
{
    ENTER();
    struct device *device;
    TRY(device_at(ordinal, &device));
    device->usage.bytes[USE_GRAPHS] = round_up(device->graph_used, GRAPH_CHUNK);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice ordinal, CUgraphMem_attribute attribute, void *value)
{
    ENTER();
    struct device *device;
    TRY(device_at(ordinal, &device));
    const uint64_t values[] = {
        [CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT] = device->graph_used,
        [CU_GRAPH_MEM_ATTR_USED_MEM_HIGH] = device->graph_used_high,
        [CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT] = device->usage.bytes[USE_GRAPHS],
        [CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH] = device->graph_reserved_high,
    };
    REQUIRE(value && attribute < sizeof values / sizeof *values, INVALID_VALUE);
    *(cuuint64_t *)value = values[attribute];
    return CUDA_SUCCESS;
}
