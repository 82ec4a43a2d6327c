#include "collector/gpu/breakdown.h"

#include "collector/gpu/gpu.h"
#include "collector/gpu/readings.h"

static struct moment moment_now(const struct gpu *gpu, const struct device *device)
{
    return (struct moment){
        .ledger = reading_of_ledger(gpu, device),
        .polled = device->latest,
        .costs = contexts_cost(&gpu->devices, device->identity.device),
        .surroundings = device->surroundings,
        .is_taken = true,
    };
}

static int64_t neighbours_of(const struct surroundings *surroundings)
{
    return known_or_zero(surroundings->listed_bytes) + surroundings->unseen_bytes;
}

/* NVML's lists are rarer than polls, and other processes move in between. `shared_bytes` is what
 * they and the unexplained memory came to. They are given what leaves as much unexplained as the
 * next lists did, as far as that lies between their two figures. */
static struct surroundings place_neighbours(const struct moment *moment, int64_t shared_bytes)
{
    struct surroundings placed = moment->surroundings;
    if (moment->polled.poll.has_lists || !is_known(placed.listed_bytes))
        return placed;
    int64_t before = neighbours_of(&placed), bytes = before;
    bool is_unseen = placed.unseen_bytes > placed.listed_bytes;
    if (moment->has_next_lists) {
        const struct surroundings *next = &moment->next_surroundings;
        int64_t after = neighbours_of(next), low = smaller(before, after);
        bytes = shared_bytes - moment->next_unexplained_bytes;
        bytes = low + at_least_zero(smaller(bytes, before + after - low) - low);
        is_unseen = next->unseen_bytes + placed.unseen_bytes > 0;
    }
    int64_t change = at_least_zero(smaller(bytes, shared_bytes)) - before;
    int64_t *mover = is_unseen ? &placed.unseen_bytes : &placed.listed_bytes;
    int64_t *other = is_unseen ? &placed.listed_bytes : &placed.unseen_bytes;
    *other += smaller(*mover + change, 0);
    *mover = at_least_zero(*mover + change);
    return placed;
}

/* The sum of the known lines, but for the unexplained one. */
static int64_t explained(const struct capture_breakdown *breakdown)
{
    return breakdown->held_bytes + known_or_zero(breakdown->pool_cache_bytes) +
           known_or_zero(breakdown->graph_cache_bytes) + known_or_zero(breakdown->rounding_bytes) +
           known_or_zero(breakdown->context_bytes) + known_or_zero(breakdown->module_bytes) +
           known_or_zero(breakdown->other_process_bytes) +
           known_or_zero(breakdown->unseen_process_bytes);
}

/* Figures that exceed what is in use no longer hold. The least direct are given up first. */
static void settle(struct capture_breakdown *breakdown, int64_t used_bytes)
{
    breakdown->rounding_bytes =
        at_least_zero(breakdown->rounding_bytes + smaller(used_bytes - explained(breakdown), 0));
    int64_t *parts[] = {&breakdown->module_bytes, &breakdown->context_bytes,
                        &breakdown->unseen_process_bytes, &breakdown->other_process_bytes};
    for (size_t i = 0; i < sizeof parts / sizeof *parts && explained(breakdown) > used_bytes; i++)
        *parts[i] = CAPTURE_UNKNOWN;
    if (explained(breakdown) > used_bytes)
        return;
    breakdown->used_bytes = used_bytes;
    breakdown->unexplained_bytes = used_bytes - explained(breakdown);
}

static void add_polled(struct capture_breakdown *breakdown, const struct device *device,
                       const struct moment *moment)
{
    const struct reading *polled = &moment->polled;
    const struct gpu_poll *poll = &polled->poll;
    breakdown->polled_ns = polled->time_ns;
    breakdown->module_bytes = moment->costs.module_bytes;
    breakdown->rounding_bytes =
        rounding_is_seen(&device->rounding) ? moment->ledger.slack_bytes : 0;
    breakdown->graph_cache_bytes = reading_graph_cache(poll, moment->ledger.graph_bytes);
    if (is_known(poll->pool_cache_bytes))
        breakdown->pool_cache_bytes = at_least_zero(
            poll->pool_cache_bytes + (int64_t)(polled->pooled_bytes - moment->ledger.pooled_bytes));

    bool has_driver = is_known(poll->used_bytes[GAUGE_DRIVER]);
    int64_t overhead_bytes =
        reading_overhead(device, polled, has_driver ? GAUGE_DRIVER : GAUGE_NVML) -
        (has_driver ? moment->surroundings.withheld_bytes : 0);
    int64_t shared_bytes =
        overhead_bytes - known_or_zero(breakdown->context_bytes) - breakdown->module_bytes;
    int64_t used_bytes = explained(breakdown) + shared_bytes;
    struct surroundings placed = place_neighbours(moment, shared_bytes);
    breakdown->other_process_bytes = placed.listed_bytes;
    breakdown->unseen_process_bytes = placed.unseen_bytes;
    /* Where memory can spill, the driver's count stops at a full card. */
    int64_t capacity_bytes = device->identity.capacity_bytes;
    if (!poll->free_bytes && shared_bytes < 0 && is_known(capacity_bytes) &&
        explained(breakdown) > capacity_bytes)
        breakdown->spilled_bytes = explained(breakdown) - capacity_bytes;
    else
        settle(breakdown, used_bytes);
}

static struct capture_breakdown explain(const struct device *device, const struct moment *moment)
{
    struct capture_breakdown breakdown = {
        .device = device->identity.device,
        .time_ns = moment->ledger.time_ns,
        .polled_ns = CAPTURE_UNKNOWN,
        .used_bytes = CAPTURE_UNKNOWN,
        .held_bytes = moment->ledger.held_bytes,
        .pool_cache_bytes = device->has_had_pooled_blocks ? CAPTURE_UNKNOWN : 0,
        .graph_cache_bytes = device->has_had_graph_blocks ? CAPTURE_UNKNOWN : 0,
        .context_bytes = moment->costs.context_bytes,
        .module_bytes = CAPTURE_UNKNOWN,
        .other_process_bytes = CAPTURE_UNKNOWN,
        .unexplained_bytes = CAPTURE_UNKNOWN,
        .rounding_bytes = CAPTURE_UNKNOWN,
        .unseen_process_bytes = CAPTURE_UNKNOWN,
    };
    if (moment->polled.is_valid)
        add_polled(&breakdown, device, moment);
    int64_t capacity_bytes = device->identity.capacity_bytes;
    if (!breakdown.spilled_bytes && capacity_bytes > 0)
        breakdown.spilled_bytes = at_least_zero(breakdown.held_bytes - capacity_bytes);
    INVARIANT(!is_known(breakdown.used_bytes) ||
              (breakdown.unexplained_bytes >= 0 &&
               breakdown.used_bytes == explained(&breakdown) + breakdown.unexplained_bytes));
    return breakdown;
}

struct capture_breakdown breakdown_at(const struct gpu *gpu, const struct device *device, int mark)
{
    struct moment moment = mark == BREAKDOWN_AT_END ? moment_now(gpu, device) : device->marks[mark];
    struct capture_breakdown breakdown = explain(device, &moment);
    breakdown.mark = mark;
    return breakdown;
}

void breakdown_mark_peak(struct gpu *gpu, struct device *device, bool is_in_graph)
{
    device->marks[MARK_PEAK] = moment_now(gpu, device);
    device->is_peak_in_graph = is_in_graph;
    device->is_peak_polled = device->latest.is_valid &&
                             device->latest.changes == device->marks[MARK_PEAK].ledger.changes;
}

void breakdown_mark_all(struct gpu *gpu, enum mark_id mark)
{
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++) {
        struct device *device = gpu->devices.by_ordinal[ordinal];
        if (device)
            device->marks[mark] = moment_now(gpu, device);
    }
}

static void complete_marks(struct device *device, const struct moment *now, int64_t unexplained)
{
    for (struct moment *mark = device->marks; mark < device->marks + MARK_COUNT; mark++) {
        if (mark->has_next_lists)
            continue;
        mark->has_next_lists = true;
        mark->next_surroundings = now->surroundings;
        mark->next_unexplained_bytes = unexplained;
    }
}

/* Between lists, a neighbour's growth looks like ours. So only lists confirm it, and what was seen
 * since the last ones is dropped if the neighbours have moved. */
static void follow_growth(struct device *device, const struct moment *now, int64_t unexplained)
{
    const struct reading *polled = &now->polled;
    int64_t neighbour_bytes = neighbours_of(&now->surroundings);
    if (polled->poll.has_lists && neighbour_bytes != device->neighbour_bytes)
        device->growth = device->confirmed_growth;
    growth_follow(&device->growth, unexplained, polled->held_blocks, polled->time_ns);
    if (polled->poll.has_lists) {
        device->confirmed_growth = device->growth;
        device->neighbour_bytes = neighbour_bytes;
    }
}

void breakdown_see_poll(struct gpu *gpu, struct device *device)
{
    struct moment now = moment_now(gpu, device), *peak = &device->marks[MARK_PEAK];
    if (peak->is_taken && !device->is_peak_polled &&
        (device->is_peak_in_graph || now.polled.changes == peak->ledger.changes)) {
        now.ledger = peak->ledger;
        *peak = now;
        device->is_peak_polled = true;
    }
    now.ledger = now.polled;
    struct capture_breakdown polled = explain(device, &now);
    footprint_see_poll(gpu, device, &polled);
    if (!is_known(polled.unexplained_bytes) || !is_known(polled.other_process_bytes))
        return;
    if (now.polled.poll.has_lists)
        complete_marks(device, &now, polled.unexplained_bytes);
    if (!now.surroundings.may_miss_neighbours)
        follow_growth(device, &now, polled.unexplained_bytes);
}
