#include "collector/gpu/footprint.h"

#include "collector/gpu/breakdown.h"
#include "collector/gpu/gpu.h"

#include <sys/param.h>

static int64_t named_bytes(const struct gpu *gpu, const struct capture_breakdown *breakdown)
{
    struct costs costs = contexts_cost(&gpu->devices, (int)breakdown->device);
    return breakdown->held_bytes + known_or_zero(breakdown->pool_cache_bytes) +
           known_or_zero(breakdown->graph_cache_bytes) + known_or_zero(breakdown->rounding_bytes) +
           known_or_zero(costs.context_bytes) + costs.module_bytes;
}

void footprint_follow(struct gpu *gpu, struct device *device)
{
    struct footprint *footprint = &device->footprint;
    struct capture_breakdown now = breakdown_at(gpu, device, BREAKDOWN_AT_END);
    int64_t named = named_bytes(gpu, &now), bytes = named + footprint->own_bytes;
    /* Rounding is unexplained until the GPU has been seen to round. */
    int64_t slack_bytes = rounding_slack(&device->rounding) - known_or_zero(now.rounding_bytes);
    footprint->stretch_bytes = MAX(footprint->stretch_bytes, named + slack_bytes);
    footprint->loose_stretch_bytes =
        MAX(footprint->loose_stretch_bytes, named + footprint->loose_bytes);
    footprint->peak_bytes = MAX(footprint->peak_bytes, bytes);
    const struct timeline_point *last = &footprint->timeline.open;
    if ((uint64_t)bytes == last->last_bytes)
        return;
    /* Blocks that were held back come with earlier times; see attempt.h. */
    timeline_add(&footprint->timeline, MAX(gpu->core->time_ns, last->last_ns), bytes);
    footprint->is_changed = true;
}

static void begin_stretch(struct footprint *footprint, int64_t own_bytes)
{
    footprint->own_bytes = footprint->loose_bytes = own_bytes;
    footprint->stretch_bytes = footprint->loose_stretch_bytes = 0;
}

void footprint_see_poll(struct gpu *gpu, struct device *device,
                        const struct capture_breakdown *polled)
{
    struct footprint *footprint = &device->footprint;
    int64_t neighbour_bytes =
        known_or_zero(polled->other_process_bytes) + known_or_zero(polled->unseen_process_bytes);
    int64_t loose_bytes = at_least_zero(known_or_zero(polled->used_bytes) -
                                        named_bytes(gpu, polled) - neighbour_bytes);
    footprint->is_polled = true;
    footprint->loose_bytes = loose_bytes;
    if (device->latest.poll.has_lists && is_known(polled->other_process_bytes)) {
        int64_t most = footprint->stretch_bytes + MAX(footprint->own_bytes, loose_bytes);
        footprint->peak_bytes =
            MAX(footprint->peak_bytes, MIN(most, footprint->loose_stretch_bytes));
        /* What came and went between the two lists may have been anyone's. */
        int64_t their_growth = at_least_zero(neighbour_bytes - footprint->neighbour_bytes);
        footprint->bound_bytes =
            MAX(footprint->bound_bytes, footprint->loose_stretch_bytes - their_growth);
        footprint->neighbour_bytes = neighbour_bytes;
        begin_stretch(footprint, loose_bytes);
    }
    footprint_follow(gpu, device);
}

void footprint_add_context(struct footprint *footprint, int64_t bytes)
{
    footprint->stretch_bytes += bytes;
}

/* Its unexplained memory goes with it, so no later lists can settle the stretch. */
void footprint_end_context(struct gpu *gpu, struct device *device)
{
    struct footprint *footprint = &device->footprint;
    footprint->bound_bytes = MAX(footprint->bound_bytes, footprint->loose_stretch_bytes);
    begin_stretch(footprint, 0);
    footprint_follow(gpu, device);
}

int64_t footprint_bound(const struct footprint *footprint)
{
    int64_t doubted = MAX(footprint->bound_bytes, footprint->loose_stretch_bytes);
    return footprint->is_polled ? MAX(footprint->peak_bytes, doubted) : CAPTURE_UNKNOWN;
}
