/* The collector's model of CUDA and of pools. Under the drain lock. */
#pragma once

#include "collector/action.h"

struct collector;
struct update;

/* Takes the GPU action types, and Alloc, Free and Restore of every kind but host and mmap. It
 * creates collector->gpu. */
void gpu_apply(struct collector *collector, const struct memory_action *action,
               const void *payload);
/* These two are called only once collector->gpu exists. */
void gpu_put(struct collector *collector, struct update *update);
void gpu_deinit(struct collector *collector);
