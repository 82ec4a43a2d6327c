/* The driver's stream-ordered pools: where each one's memory lies, and how much it caches. Any
 * thread, between thread_enter and thread_leave. */
#pragma once

#include "preload/cuda/call.h"

struct location {
    enum space_kind kind;
    int device;
};

struct location location_of(const CUmemLocation *location, CUmemAllocationType type);

void stream_pools_add(CUmemoryPool pool, struct location location);
/* Between these the driver is not asked about the pool. */
void stream_pools_begin_destroy(CUmemoryPool pool);
void stream_pools_end_destroy(CUmemoryPool pool, bool has_succeeded);
/* A pool that is not known yet is taken to be the device's. */
struct location stream_pools_locate(CUmemoryPool pool, int device);
/* Returns whether the device has any pool. The figure may be CAPTURE_UNKNOWN. */
bool stream_pools_read_cache(int device, int64_t *bytes);
