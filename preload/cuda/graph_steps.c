#include "preload/cuda/graph_steps.h"

#include "collector/base/map.h"
#include "preload/cuda/copies.h"
#include "preload/cuda/kernel_names.h"
#include "preload/cuda/loading.h"
#include "preload/cuda/stream_pools.h"
#include "preload/runtime/notes.h"

#include <string.h>

enum { NODE_CONDITIONAL = 13 /* since CUDA 12.3 */, EDGE_DATA_BYTES = 8, MAX_NESTING = 32 };

atomic_bool graphs_have_memory;

struct walk {
    CUgraphExec executable;
    int nesting;
    bool is_inexact;
};

typedef VECTOR(CUgraphNode) node_list;

static bool list_nodes(CUgraph graph, node_list *nodes)
{
    size_t count = 0;
    if (DRIVER(cuGraphGetNodes, graph, NULL, &count) || !vector_reserve(nodes, count) ||
        (count && DRIVER(cuGraphGetNodes, graph, nodes->items, &count)))
        return false;
    nodes->count = count;
    return true;
}

static CUresult get_edges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, void *data,
                          size_t *count)
{
    CUresult result = DRIVER(cuGraphGetEdges_v2, graph, from, to, data, count);
    return result == CUDA_SUCCESS ? result : DRIVER(cuGraphGetEdges, graph, from, to, count);
}

/* Edges in lists by the node that waits; indices count from 1. */
struct edges {
    CUgraphNode *from, *to;
    size_t *next;
    struct map first;
    size_t count;
};

/* Appends what a node waits for and then the node, without recursion: chains can be very long. Each
 * node's list is used up on the way. */
static bool append_after_its_causes(struct edges *edges, CUgraphNode node, struct map *met,
                                    node_list *path, node_list *sorted)
{
    for (;;) {
        if (node && !map_find(met, WORD(node))) {
            const CUgraphNode *pushed = vector_push(path, node);
            if (!pushed || !map_insert(met, WORD(node)))
                return false;
        }
        if (!path->count)
            return true;
        CUgraphNode last = path->items[path->count - 1];
        struct map_entry *first = map_find(&edges->first, WORD(last));
        size_t edge = first ? first->value : 0;
        node = edge ? edges->from[edge - 1] : NULL;
        if (edge)
            first->value = edges->next[edge - 1];
        else if (vector_push(sorted, last))
            path->count--;
        else
            return false;
    }
}

static bool sort_by_edges(struct edges *edges, node_list *nodes)
{
    bool is_sound = true;
    for (size_t edge = edges->count; edge && is_sound; edge--) {
        struct map_entry *first = map_insert(&edges->first, WORD(edges->to[edge - 1]));
        if ((is_sound = first)) {
            edges->next[edge - 1] = first->value;
            first->value = edge;
        }
    }
    node_list path = {0}, sorted = {0};
    struct map met = {0};
    vector_for_each (node, nodes)
        is_sound = is_sound && append_after_its_causes(edges, *node, &met, &path, &sorted);
    if (is_sound && sorted.count && sorted.count == nodes->count)
        memcpy(nodes->items, sorted.items, sorted.count * sizeof *sorted.items);
    vector_deinit(&path);
    vector_deinit(&sorted);
    map_deinit(&met);
    map_deinit(&edges->first);
    return is_sound;
}

/* Puts each node after those that it depends on, and otherwise keeps their order. */
static bool sort_nodes(CUgraph graph, node_list *nodes)
{
    struct edges edges = {0};
    if (get_edges(graph, NULL, NULL, NULL, &edges.count) != CUDA_SUCCESS)
        return false;
    size_t count = edges.count;
    if (!count)
        return true;
    size_t bytes = count * (2 * sizeof(CUgraphNode) + sizeof(size_t) + EDGE_DATA_BYTES);
    if (!(edges.from = heap_alloc(bytes)))
        return false;
    edges.to = edges.from + count;
    edges.next = (size_t *)(edges.to + count);
    bool is_sorted =
        get_edges(graph, edges.from, edges.to, edges.next + count, &edges.count) == CUDA_SUCCESS &&
        sort_by_edges(&edges, nodes);
    heap_free(edges.from, bytes);
    return is_sorted;
}

/* A kernel whose parameters cannot be read still counts, without a name. */
static void read_kernel(CUgraphNode node, struct gpu_step *step)
{
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    if (DRIVER(cuGraphKernelNodeGetParams_v2, node, &kernel) == NO_FUNCTION)
        DRIVER(cuGraphKernelNodeGetParams, node, &kernel);
    step->type = STEP_KERNEL;
    step->address = WORD(name_graph_node(&kernel));
    step->shape = SHAPE_OF(&kernel);
}

static bool read_copy(CUgraphNode node, struct gpu_step *step)
{
    CUDA_MEMCPY3D copy;
    if (DRIVER(cuGraphMemcpyNodeGetParams, node, &copy) != CUDA_SUCCESS)
        return false;
    struct transfer transfer = transfer_3d(&copy);
    step->type = STEP_COPY;
    step->copy = transfer.copy;
    step->bytes = transfer.bytes;
    return true;
}

static bool read_allocation(CUgraphNode node, struct gpu_step *step)
{
    CUDA_MEM_ALLOC_NODE_PARAMS block;
    if (DRIVER(cuGraphMemAllocNodeGetParams, node, &block) != CUDA_SUCCESS)
        return false;
    struct location location = location_of(&block.poolProps.location, block.poolProps.allocType);
    struct known_device *device = device_use(location.device);
    if (device)
        device->has_graph_memory = true;
    step->type = STEP_ALLOC;
    step->address = block.dptr;
    step->bytes = block.bytesize;
    step->place.kind = location.kind;
    step->place.device = location.device;
    return device || location.kind != KIND_DEVICE;
}

static bool read_free(CUgraphNode node, struct gpu_step *step)
{
    CUdeviceptr address = 0;
    CUresult result = DRIVER(cuGraphMemFreeNodeGetParams, node, &address);
    step->type = STEP_FREE;
    step->address = address;
    return result == CUDA_SUCCESS;
}

static void note_unread_memory(void)
{
    process_note(1 << KIND_DEVICE, "the driver did not describe a graph, so the memory that its "
                                   "nodes allocate or free may be miscounted");
}

static void walk_graph(struct walk *walk, CUgraph graph);

static void walk_node(struct walk *walk, CUgraphNode node)
{
    struct gpu_step step = {.node = WORD(node)};
    CUgraphNodeType type;
    CUgraph child;
    if (DRIVER(cuGraphNodeGetType, node, &type) != CUDA_SUCCESS || (int)type == NODE_CONDITIONAL) {
        walk->is_inexact = true;
        return;
    }
    switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        read_kernel(node, &step);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        if (!read_copy(node, &step))
            return;
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        graphs_have_memory = true;
        if (!(type == CU_GRAPH_NODE_TYPE_MEM_FREE ? read_free : read_allocation)(node, &step))
            return note_unread_memory();
        break;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        if (walk->nesting < MAX_NESTING &&
            DRIVER(cuGraphChildGraphNodeGetGraph, node, &child) == CUDA_SUCCESS)
            return walk_graph(walk, child);
        walk->is_inexact = true;
        return;
    default:
        return;
    }
    PUSH_WITH(step, GPU_GRAPH_STEP, .address = WORD(walk->executable));
}

static void walk_graph(struct walk *walk, CUgraph graph)
{
    node_list nodes = {0};
    if (!list_nodes(graph, &nodes)) {
        walk->is_inexact = true;
        note_unread_memory();
    }
    /* If this fails, the order in which the nodes were added is the next best. */
    sort_nodes(graph, &nodes);
    walk->nesting++;
    vector_for_each (node, &nodes)
        walk_node(walk, *node);
    walk->nesting--;
    vector_deinit(&nodes);
}

void graph_describe(const struct call *call, CUgraphExec executable, CUgraph graph, uint64_t flags)
{
    struct walk walk = {.executable = executable};
    PUSH(GPU_GRAPH, .address = WORD(executable), .stack = call_stack(call));
    walk_graph(&walk, graph);
    PUSH(GPU_GRAPH_FLAGS, .address = WORD(executable),
         .bytes = flags | (walk.is_inexact ? GRAPH_IS_INEXACT : 0));
}
