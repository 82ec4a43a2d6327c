/* Kernels in flight: what each stream was given, and what the program has seen complete. Under the
 * drain lock. */
#pragma once

#include "collector/base/map.h"
#include "collector/inlet/gpu_events.h"

struct gpu;

struct streams {
    struct map busy;   /* by id, the streams with kernels in flight */
    struct map open;   /* by key, those of them that were not destroyed */
    struct map events; /* by handle, what each stands for */
    struct map waits;  /* by thread, what it is waiting for */
    uint64_t made, in_flight;
};

void streams_launch(struct gpu *gpu, uint64_t context, uint64_t stream, uint64_t kernels);
/* A wait covers what was launched before it began, not what other threads add meanwhile. */
void streams_begin_wait(struct gpu *gpu, const struct gpu_target *target);
void streams_end_wait(struct gpu *gpu, bool has_succeeded);
/* A query has found it complete. */
void streams_see_idle(struct gpu *gpu, const struct gpu_target *target);
void streams_record_event(struct gpu *gpu, uint64_t event, const struct gpu_target *target);
void streams_destroy_event(struct streams *streams, uint64_t event);
/* Its kernels run on, until their context is found idle. */
void streams_destroy(struct streams *streams, uint64_t stream);
void streams_end_context(struct streams *streams, uint64_t context);
