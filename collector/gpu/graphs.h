/* Executable graphs: the steps that each launch replays. Under the drain lock. */
#pragma once

#include "collector/base/map.h"
#include "collector/inlet/gpu_events.h"

struct collector;

struct graphs {
    struct map by_handle;
    struct map node_stacks; /* where allocation nodes were made */
    uint64_t launches;
    bool is_count_estimated;
};

void graphs_deinit(struct graphs *graphs);
void graphs_apply(struct collector *collector, const struct memory_action *action,
                  const void *payload);
