/* Reads a graph from the driver and tells the collector what each launch of it does. The calling
 * thread, inside a hook. */
#pragma once

#include "preload/cuda/call.h"

/* Whether any graph so far has had an allocation or a free node. */
extern atomic_bool graphs_have_memory;

/* `flags` are graph_flags. */
void graph_describe(const struct call *call, CUgraphExec executable, CUgraph graph, uint64_t flags);
