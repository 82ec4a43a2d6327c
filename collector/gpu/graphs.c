#include "collector/gpu/graphs.h"

#include "collector/gpu/gpu.h"

enum { MAX_NODE_STACKS = 1 << 16 };

struct step {
    struct gpu_step node;
    struct kernel *kernel;
    uint32_t stack;
    bool is_disabled;
};

struct graph {
    VECTOR(struct step) steps;
    size_t described; /* the steps that the latest instantiation or update has sent */
    uint64_t flags;
    uint32_t stack; /* of its instantiation */
};

/* Nodes whose lives do not overlap can share an address, so the size helps to tell them apart. */
static uint64_t node_key(uint64_t address, uint64_t bytes)
{
    return (address ^ bytes * 0x9e3779b97f4a7c15) | (uint64_t)1 << 63;
}

void graphs_add_site(struct graphs *graphs, const struct memory_action *action)
{
    if (graphs->node_stacks.count == MAX_NODE_STACKS)
        map_deinit(&graphs->node_stacks);
    map_insert(&graphs->node_stacks, node_key(action->address, action->bytes))->value =
        action->stack;
}

void graphs_destroy(struct graphs *graphs, uint64_t handle)
{
    struct graph *graph = map_take(&graphs->by_handle, handle).pointer;
    if (!graph)
        return;
    vector_deinit(&graph->steps);
    heap_free(graph, sizeof *graph);
}

void graphs_begin(struct graphs *graphs, const struct memory_action *action)
{
    struct map_entry *entry = map_insert(&graphs->by_handle, action->address);
    if (!entry->pointer)
        entry->pointer = heap_alloc(sizeof(struct graph));
    struct graph *graph = entry->pointer;
    /* An update replaces the steps, and leaves the flags of the instantiation. */
    graph->described = 0;
    graph->stack = action->stack;
}

void graphs_add_step(struct gpu *gpu, uint64_t handle, const struct gpu_step *node)
{
    struct graph *graph = map_get(&gpu->graphs.by_handle, handle);
    if (!graph)
        return;
    struct step step = {.node = *node, .stack = graph->stack};
    if (node->type == STEP_KERNEL)
        step.kernel = kernels_find(&gpu->kernels, node->address);
    const struct map_entry *made =
        map_find(&gpu->graphs.node_stacks, node_key(node->address, node->bytes));
    if (node->type == STEP_ALLOC && made)
        step.stack = made->value;
    if (graph->described++ == graph->steps.count) {
        vector_push(&graph->steps, step);
        return;
    }
    /* An updated node is still named by its first handle, and stays disabled. */
    struct step *old = &graph->steps.items[graph->described - 1];
    step.node.node = old->node.node;
    step.is_disabled = old->is_disabled;
    *old = step;
}

void graphs_end(struct graphs *graphs, uint64_t handle, uint64_t flags)
{
    struct graph *graph = map_get(&graphs->by_handle, handle);
    if (graph) {
        graph->flags |= flags;
        graph->steps.count = graph->described;
    }
}

void graphs_enable(struct graphs *graphs, uint64_t handle, uint64_t node, bool is_enabled)
{
    struct graph *graph = map_get(&graphs->by_handle, handle);
    if (graph)
        vector_for_each (step, &graph->steps)
            if (step->node.node == node)
                step->is_disabled = !is_enabled;
}

static void free_block(struct gpu *gpu, uint64_t address, uint32_t stack)
{
    struct block *block = blocks_live(&gpu->blocks, BY_ADDRESS, address);
    if (block && block->node.key == address &&
        (block->origin == ORIGIN_GRAPH || block->origin == ORIGIN_STREAM_ORDERED))
        block_free(gpu, block, stack);
}

static void allocate(struct gpu *gpu, const struct step *step)
{
    struct memory_action action = {.address = step->node.address,
                                   .bytes = step->node.bytes,
                                   .stack = step->stack,
                                   .kind = step->node.place.kind};
    blocks_allocate(
        gpu, &action,
        &(struct gpu_allocation){.device = step->node.place.device, .origin = ORIGIN_GRAPH});
}

void graphs_launch(struct gpu *gpu, uint64_t handle, const struct gpu_target *target)
{
    const struct graph *graph = map_get(&gpu->graphs.by_handle, handle);
    gpu->graphs.launches++;
    gpu->graphs.is_count_estimated |= !graph || graph->flags & GRAPH_IS_INEXACT;
    if (!graph)
        return;
    uint64_t kernels = 0;
    if (graph->flags & GRAPH_FREES_ON_LAUNCH)
        vector_for_each (step, &graph->steps)
            if (step->node.type == STEP_ALLOC)
                free_block(gpu, step->node.address, graph->stack);
    vector_for_each (step, &graph->steps) {
        const struct gpu_step *node = &step->node;
        if (step->is_disabled) {
            gpu->graphs.is_count_estimated = true;
        } else if (node->type == STEP_KERNEL) {
            kernels_launch(&gpu->kernels, step->kernel, &node->shape);
            kernels++;
        } else if (node->type == STEP_COPY) {
            transfers_count(gpu, &node->copy, node->bytes);
        } else if (node->type == STEP_ALLOC) {
            allocate(gpu, step);
        } else {
            free_block(gpu, node->address, graph->stack);
        }
    }
    streams_launch(gpu, target->context, target->stream, kernels);
}
