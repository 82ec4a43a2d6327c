/* The two spaces of host memory. Under the drain lock. */
#pragma once

#include "collector/core/core.h"

static inline struct space *host_space_create(struct core *core, enum space_kind kind)
{
    struct space *space = space_get(core, kind, NO_DEVICE, NULL);
    space->is_sampled = kind == KIND_HOST && core->settings->host == HOST_SAMPLED;
    space->is_logged = core->settings->events == EVENTS_ALL;
    return space;
}
