/* The collector's model of CUDA and of pools. Under the drain lock. */
#pragma once

#include "collector/inlet/events.h"

#include <stdbool.h>

struct collector;
struct update;

/* Sees each GPU and scope event first, and creates collector->gpu for the former. True if it keeps
 * the event for later; see attempt.h. */
bool gpu_hold_back(struct collector *collector, const struct memory_action *action,
                   const void *payload);
/* Applies the events that were kept, if the last is at least this old. True if it did. */
bool gpu_catch_up(struct collector *collector, uint64_t age_ns);
/* Takes the GPU action types, and Alloc, Free and Restore of every kind but host and mmap. */
void gpu_apply(struct collector *collector, const struct memory_action *action,
               const void *payload);
/* These two are called only once collector->gpu exists. */
void gpu_put(struct collector *collector, struct update *update);
void gpu_deinit(struct collector *collector);
