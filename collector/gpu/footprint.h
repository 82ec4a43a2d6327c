/* All that the process costs one device, over time: its blocks, the driver's caches and rounding,
 * its contexts and kernels, and the unexplained memory that is its own. Under the drain lock. Zero
 * is empty.
 *
 * Only NVML's lists tell whose the unexplained memory is. So the timeline has as much of it as the
 * latest lists showed, and the next ones settle the peak of the stretch between the two. */
#pragma once

#include "collector/core/timeline.h"
#include "common/capture/format.h"

struct device;
struct gpu;

struct footprint {
    struct timeline timeline;
    int64_t peak_bytes;
    int64_t bound_bytes;                /* the peak, if all that no lists have settled was ours */
    int64_t loose_bytes;                /* unexplained at the latest poll */
    int64_t own_bytes, neighbour_bytes; /* unexplained, and other processes', at the latest lists */
    /* The highest since those lists, without and with the unexplained memory. */
    int64_t stretch_bytes, loose_stretch_bytes;
    bool is_polled, is_changed;
};

/* After a block came or went. */
void footprint_follow(struct gpu *gpu, struct device *device);
/* `polled` is the breakdown at the device's latest poll. */
void footprint_see_poll(struct gpu *gpu, struct device *device,
                        const struct capture_breakdown *polled);
/* A context has had this cost since it was made, a moment ago. */
void footprint_add_context(struct footprint *footprint, int64_t bytes);
void footprint_end_context(struct gpu *gpu, struct device *device);
/* Unknown if the device was never polled. */
int64_t footprint_bound(const struct footprint *footprint);
