/* Releases that are under way. One leaves the ledger before the real call, and is put back if that
 * fails. Under the drain lock. */
#pragma once

#include "collector/base/map.h"
#include "collector/inlet/gpu_events.h"

struct gpu;

struct releases {
    struct map by_thread;
};

void release_begin(struct gpu *gpu, const struct memory_action *action,
                   const struct gpu_release *request);
void release_commit(struct gpu *gpu);
/* A bad free counts as an error only if the driver blames it too: a block that came by a route we
 * cannot see must raise no alarm. */
void release_undo(struct gpu *gpu, bool is_blamed);
