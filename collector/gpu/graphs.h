/* Executable graphs: the steps that each launch replays. Under the drain lock. */
#pragma once

#include "collector/base/map.h"
#include "collector/inlet/gpu_events.h"

struct gpu;

struct graphs {
    struct map by_handle;
    struct map node_stacks; /* where allocation nodes were made */
    uint64_t launches;
    bool is_count_estimated;
};

/* Remembers the stack that made an allocation node. */
void graphs_add_site(struct graphs *graphs, const struct memory_action *action);

/* These three describe an instantiation or an update. */
void graphs_begin(struct graphs *graphs, const struct memory_action *action);
void graphs_add_step(struct gpu *gpu, uint64_t handle, const struct gpu_step *node);
void graphs_end(struct graphs *graphs, uint64_t handle, uint64_t flags);

void graphs_enable(struct graphs *graphs, uint64_t handle, uint64_t node, bool is_enabled);
void graphs_launch(struct gpu *gpu, uint64_t handle, const struct gpu_target *target);
void graphs_destroy(struct graphs *graphs, uint64_t handle);
