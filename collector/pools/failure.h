/* What a pool looked like when it ran out of memory. Under the drain lock. */
#pragma once

#include "collector/pools/pools.h"

void pools_fail(struct pools *pools, const struct memory_action *action,
                const struct pool_event *event);
