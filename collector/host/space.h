/* The spaces of host memory. Under the drain lock. */
#pragma once

#include "collector/core/core.h"

/* Where a block, or a piece of one, lies. */
struct host_range {
    uint64_t start, bytes;
    uint32_t site;
    enum space_kind kind;
};

struct host_ranges {
    struct host_range *items;
    size_t count, capacity;
};

static inline struct space *host_space_create(struct core *core, enum space_kind kind)
{
    struct space *space = space_get(core, kind, NO_DEVICE, NULL);
    space->is_sampled = kind == KIND_HOST && core->settings->host == HOST_SAMPLED;
    space->is_logged = core->settings->events == EVENTS_ALL;
    return space;
}
