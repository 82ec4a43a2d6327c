/* Building graphs and looking into them. */
#include "tests/sim/driver/graph.h"

#include <string.h>

struct object_kind graphs = {.size = sizeof(struct CUgraph_st)};
struct object_kind nodes = {.size = sizeof(struct CUgraphNode_st)};

static CUgraphNode append(CUgraph graph, const struct work *work)
{
    CUgraphNode node = object_new(&nodes);
    node->graph = graph;
    node->work = *work;
    if (work->type == CU_GRAPH_NODE_TYPE_GRAPH)
        node->work.child = graph_clone(work->child);
    *(graph->last ? &graph->last->next : &graph->first) = node;
    graph->last = node;
    return node;
}

CUresult graph_add(CUgraphNode *added, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                   const struct work *work)
{
    REQUIRE(added && object_is(graph, &graphs) && (dependencies || !count), INVALID_VALUE);
    REQUIRE(work->type != CU_GRAPH_NODE_TYPE_GRAPH || object_is(work->child, &graphs),
            INVALID_VALUE);
    REQUIRE(count <= MAX_DEPENDENCIES, NOT_SUPPORTED);
    CUgraphNode node = append(graph, work);
    for (; node->dependency_count < count; node->dependency_count++)
        node->dependencies[node->dependency_count] = dependencies[node->dependency_count];
    *added = node;
    return CUDA_SUCCESS;
}

CUgraphNode graph_find_copy(CUgraph clone, CUgraphNode original)
{
    CUgraphNode node = clone->first;
    while (node && node->original != original)
        node = node->next;
    return node;
}

CUgraph graph_clone(CUgraph graph)
{
    CUgraph clone = object_new(&graphs);
    for (CUgraphNode node = graph->first; node; node = node->next) {
        CUgraphNode copy = append(clone, &node->work);
        copy->original = node;
        copy->dependency_count = node->dependency_count;
        for (size_t i = 0; i < node->dependency_count; i++)
            copy->dependencies[i] = graph_find_copy(clone, node->dependencies[i]);
    }
    return clone;
}

void graph_delete(CUgraph graph)
{
    for (CUgraphNode node = graph->first; node; node = node->next) {
        if (node->work.type == CU_GRAPH_NODE_TYPE_GRAPH)
            graph_delete(node->work.child);
        object_delete(node);
    }
    object_delete(graph);
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    ENTER();
    REQUIRE(graph && flags == 0, INVALID_VALUE);
    *graph = object_new(&graphs);
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph graph)
{
    ENTER();
    REQUIRE(clone && object_is(graph, &graphs), INVALID_VALUE);
    for (CUgraphNode node = graph->first; node; node = node->next)
        REQUIRE(node->work.type != CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
                    node->work.type != CU_GRAPH_NODE_TYPE_MEM_FREE,
                NOT_SUPPORTED);
    *clone = graph_clone(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER();
    REQUIRE(object_is(graph, &graphs), INVALID_VALUE);
    graph_delete(graph);
    return CUDA_SUCCESS;
}

#define PLACE CUgraphNode *added, CUgraph graph, const CUgraphNode *dependencies, size_t count
#define ADD(kind, ...)                           \
    graph_add(added, graph, dependencies, count, \
              &(struct work){.type = CU_GRAPH_NODE_TYPE_##kind, __VA_ARGS__})

CUresult cuGraphAddKernelNode(PLACE, const CUDA_KERNEL_NODE_PARAMS_v1 *parameters)
{
    ENTER();
    REQUIRE(parameters, INVALID_VALUE);
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    memcpy(&kernel, parameters, sizeof *parameters); /* The newer layout only adds fields. */
    return ADD(KERNEL, .kernel = kernel);
}

CUresult cuGraphAddMemcpyNode(PLACE, const CUDA_MEMCPY3D *copy, CUcontext context)
{
    ENTER();
    TRY(context_check(context));
    REQUIRE(copy, INVALID_VALUE);
    return ADD(MEMCPY, .copy = *copy);
}

CUresult cuGraphAddMemsetNode(PLACE, const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context)
{
    ENTER();
    TRY(context_check(context));
    REQUIRE(fill, INVALID_VALUE);
    return ADD(MEMSET, .fill = *fill);
}

static CUresult add_allocation(PLACE, CUDA_MEM_ALLOC_NODE_PARAMS *parameters)
{
    struct work work;
    TRY(graph_memory_plan(parameters, &work));
    return graph_add(added, graph, dependencies, count, &work);
}

EXPORT(cuGraphAddKernelNode_v2, (PLACE, const CUDA_KERNEL_NODE_PARAMS *kernel),
       kernel ? ADD(KERNEL, .kernel = *kernel) : CUDA_ERROR_INVALID_VALUE)
EXPORT(cuGraphAddHostNode, (PLACE, const CUDA_HOST_NODE_PARAMS *host),
       host ? ADD(HOST, .host = *host) : CUDA_ERROR_INVALID_VALUE)
EXPORT(cuGraphAddEmptyNode, (PLACE), ADD(EMPTY))
EXPORT(cuGraphAddChildGraphNode, (PLACE, CUgraph child), ADD(GRAPH, .child = child))
EXPORT(cuGraphAddMemFreeNode, (PLACE, CUdeviceptr address), ADD(MEM_FREE, .freed = address))
EXPORT(cuGraphAddMemAllocNode, (PLACE, CUDA_MEM_ALLOC_NODE_PARAMS *parameters),
       add_allocation(added, graph, dependencies, count, parameters))

#if CUDA_VERSION >= 12030
/* No kernel runs, so no condition is ever set and no body ever runs. */
static void make_bodies(CUDA_CONDITIONAL_NODE_PARAMS *conditional)
{
    conditional->phGraph_out = must_allocate(conditional->size * sizeof(CUgraph));
    for (unsigned i = 0; i < conditional->size; i++)
        conditional->phGraph_out[i] = object_new(&graphs);
}

/* Each member of the union starts with the layout that the node's own call takes. */
static CUresult add_any(PLACE, CUgraphNodeParams *parameters)
{
    REQUIRE(parameters, INVALID_VALUE);
    struct work work = {.type = parameters->type};
    switch (parameters->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        memcpy(&work.kernel, &parameters->kernel, sizeof work.kernel);
        break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        memcpy(&work.fill, &parameters->memset, sizeof work.fill);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        work.copy = parameters->memcpy.copyParams;
        break;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        work.child = parameters->graph.graph;
        break;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        work.freed = parameters->free.dptr;
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        TRY(graph_memory_plan((CUDA_MEM_ALLOC_NODE_PARAMS *)&parameters->alloc, &work));
        break;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        make_bodies(&parameters->conditional);
        break;
    case CU_GRAPH_NODE_TYPE_EMPTY:
        break;
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    return graph_add(added, graph, dependencies, count, &work);
}

EXPORT(cuGraphAddNode, (PLACE, CUgraphNodeParams *parameters),
       add_any(added, graph, dependencies, count, parameters))
EXPORT(cuGraphAddNode_v2,
       (CUgraphNode * added, CUgraph graph, const CUgraphNode *dependencies,
        const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *parameters),
       ((void)edges, add_any(added, graph, dependencies, count, parameters)))
#endif

/* The driver's way to return a list: its length if there is no room given, else what fits. */
struct listing {
    size_t room, length;
};

static void list(struct listing *listing, CUgraphNode *out, CUgraphNode node)
{
    if (out && listing->length < listing->room)
        out[listing->length] = node;
    listing->length++;
}

static CUresult end_listing(const struct listing *listing, CUgraphNode *out, size_t *count)
{
    for (size_t i = listing->length; out && i < listing->room; i++)
        out[i] = NULL;
    *count = out && listing->room < listing->length ? listing->room : listing->length;
    return CUDA_SUCCESS;
}

/* Newest first: the documentation promises no order, so a caller must not take it for the run's. */
static CUresult list_nodes(CUgraph graph, CUgraphNode *out, size_t *count, bool roots_only)
{
    REQUIRE(object_is(graph, &graphs) && count, INVALID_VALUE);
    struct listing listing = {.room = out ? *count : 0};
    for (CUgraphNode node = graph->first; node; node = node->next)
        if (!roots_only || !node->dependency_count)
            list(&listing, out, node);
    TRY(end_listing(&listing, out, count));
    for (size_t i = 0; out && i < *count / 2; i++) {
        CUgraphNode early = out[i];
        out[i] = out[*count - 1 - i];
        out[*count - 1 - i] = early;
    }
    return CUDA_SUCCESS;
}

static CUresult list_dependencies(CUgraphNode node, CUgraphNode *out, size_t *count)
{
    REQUIRE(object_is(node, &nodes) && count, INVALID_VALUE);
    struct listing listing = {.room = out ? *count : 0};
    for (size_t i = 0; i < node->dependency_count; i++)
        list(&listing, out, node->dependencies[i]);
    return end_listing(&listing, out, count);
}

static CUresult list_edges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count)
{
    REQUIRE(object_is(graph, &graphs) && count && !from == !to, INVALID_VALUE);
    struct listing sources = {.room = from ? *count : 0}, targets = sources;
    for (CUgraphNode node = graph->first; node; node = node->next) {
        for (size_t i = 0; i < node->dependency_count; i++) {
            list(&sources, from, node->dependencies[i]);
            list(&targets, to, node);
        }
    }
    TRY(end_listing(&sources, from, count));
    return end_listing(&targets, to, count);
}

EXPORT(cuGraphGetNodes, (CUgraph graph, CUgraphNode *out, size_t *count),
       list_nodes(graph, out, count, false))
EXPORT(cuGraphGetRootNodes, (CUgraph graph, CUgraphNode *out, size_t *count),
       list_nodes(graph, out, count, true))
EXPORT(cuGraphNodeGetDependencies, (CUgraphNode node, CUgraphNode *out, size_t *count),
       list_dependencies(node, out, count))
EXPORT(cuGraphGetEdges, (CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count),
       list_edges(graph, from, to, count))

#if CUDA_VERSION >= 12030
static void clear_edges(CUgraphEdgeData *edges, const size_t *count)
{
    if (edges && count)
        memset(edges, 0, *count * sizeof *edges);
}

EXPORT(cuGraphNodeGetDependencies_v2,
       (CUgraphNode node, CUgraphNode *out, CUgraphEdgeData *edges, size_t *count),
       (clear_edges(edges, count), list_dependencies(node, out, count)))
EXPORT(cuGraphGetEdges_v2,
       (CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *edges, size_t *count),
       (clear_edges(edges, count), list_edges(graph, from, to, count)))
#endif

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    ENTER();
    REQUIRE(object_is(node, &nodes) && type, INVALID_VALUE);
    *type = node->work.type;
    return CUDA_SUCCESS;
}

#define EXPORT_PARAMETERS(name, kind, out_type, member)                       \
    CUresult name(CUgraphNode node, out_type *out)                            \
    {                                                                         \
        ENTER();                                                              \
        REQUIRE(object_is(node, &nodes) && out, INVALID_VALUE);               \
        REQUIRE(node->work.type == CU_GRAPH_NODE_TYPE_##kind, INVALID_VALUE); \
        memcpy(out, &node->work.member, sizeof *out);                         \
        return CUDA_SUCCESS;                                                  \
    }

EXPORT_PARAMETERS(cuGraphKernelNodeGetParams, KERNEL, CUDA_KERNEL_NODE_PARAMS_v1, kernel)
EXPORT_PARAMETERS(cuGraphKernelNodeGetParams_v2, KERNEL, CUDA_KERNEL_NODE_PARAMS, kernel)
EXPORT_PARAMETERS(cuGraphMemcpyNodeGetParams, MEMCPY, CUDA_MEMCPY3D, copy)
EXPORT_PARAMETERS(cuGraphMemsetNodeGetParams, MEMSET, CUDA_MEMSET_NODE_PARAMS, fill)
EXPORT_PARAMETERS(cuGraphHostNodeGetParams, HOST, CUDA_HOST_NODE_PARAMS, host)
EXPORT_PARAMETERS(cuGraphMemAllocNodeGetParams, MEM_ALLOC, CUDA_MEM_ALLOC_NODE_PARAMS, allocation)
EXPORT_PARAMETERS(cuGraphMemFreeNodeGetParams, MEM_FREE, CUdeviceptr, freed)
EXPORT_PARAMETERS(cuGraphChildGraphNodeGetGraph, GRAPH, CUgraph, child)
