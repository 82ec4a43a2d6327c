/* Graphs. Nodes run in the order in which they were added, which respects the dependencies given
 * when each was added. Call only under the driver's lock. */
#pragma once

#include "tests/sim/driver/stream.h"

enum { MAX_DEPENDENCIES = 16 };

struct CUgraphNode_st {
    struct object object;
    CUgraph graph;
    CUgraphNode next;
    CUgraphNode original; /* In a clone: the node that this one copies. */
    struct work work;
    bool disabled;
    size_t dependency_count;
    CUgraphNode dependencies[MAX_DEPENDENCIES];
};

struct CUgraph_st {
    struct object object;
    CUgraphNode first, last;
};

extern struct object_kind graphs, nodes;

CUresult graph_add(CUgraphNode *added, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                   const struct work *work);
CUgraph graph_clone(CUgraph graph);
void graph_delete(CUgraph graph);
CUgraphNode graph_find_copy(CUgraph clone, CUgraphNode original);

/* Gives an allocation node its address, which has no memory behind it until the node runs. */
CUresult graph_memory_plan(CUDA_MEM_ALLOC_NODE_PARAMS *parameters, struct work *work);
