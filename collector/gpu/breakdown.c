#include "collector/gpu/breakdown.h"

#include "collector/gpu/model.h"

enum {
    GROWTH_STEP_BYTES = 1 << 20,
    GROWTH_RISES = 4,
    /* The driver rounds a block up by less than this. */
    ROUNDING_BYTES = 2 << 20,
};

static int64_t at_least_zero(int64_t bytes)
{
    return bytes > 0 ? bytes : 0;
}

/* The ledger's side of a reading. */
static struct reading read_ledger(const struct collector *collector, const struct device *device)
{
    struct reading reading = {.time_ns = collector->time_ns,
                              .pooled_bytes = device->pooled_bytes,
                              .graph_bytes = device->graph_bytes};
    const struct space *space = space_find(collector, KIND_DEVICE, device->identity.device, NULL);
    if (space) {
        reading.held_bytes = space->ledger.live.bytes;
        reading.held_blocks = space->ledger.live.blocks;
        reading.changes = space->ledger.allocations + ledger_frees(&space->ledger);
    }
    return reading;
}

static int64_t graph_cache(const struct gpu_poll *poll, int64_t graph_bytes)
{
    return is_known(poll->graph_reserved_bytes)
               ? at_least_zero(poll->graph_reserved_bytes - graph_bytes)
               : CAPTURE_UNKNOWN;
}

/* What a gauge showed beyond the program's blocks and the driver's caches of them. */
static int64_t overhead(const struct reading *reading, enum gauge gauge)
{
    const struct gpu_poll *poll = &reading->poll;
    return poll->used_bytes[gauge] - (int64_t)reading->held_bytes -
           known_or_zero(poll->pool_cache_bytes) -
           known_or_zero(graph_cache(poll, reading->graph_bytes));
}

/* A context whose cost is unknown makes the sum unknown: a part of it would mislead. */
static void add_contexts(const struct devices *devices, struct capture_breakdown *breakdown)
{
    vector_for_each (context, &devices->contexts) {
        if (context->device != breakdown->device || !context_is_live(context))
            continue;
        breakdown->module_bytes += context->module_bytes;
        if (is_known(context->bytes) && is_known(breakdown->context_bytes))
            breakdown->context_bytes += context->bytes;
        else
            breakdown->context_bytes = CAPTURE_UNKNOWN;
    }
}

/* Figures that exceed what is in use no longer hold. The least direct are given up first. */
static void settle(struct capture_breakdown *breakdown, int64_t overhead_bytes)
{
    int64_t *parts[] = {&breakdown->module_bytes, &breakdown->context_bytes,
                        &breakdown->other_process_bytes};
    enum { PARTS = sizeof parts / sizeof *parts };
    int64_t rest = overhead_bytes;
    for (int i = 0; i < PARTS; i++)
        rest -= known_or_zero(*parts[i]);
    for (int i = 0; i < PARTS && rest < 0; i++) {
        rest += known_or_zero(*parts[i]);
        *parts[i] = CAPTURE_UNKNOWN;
    }
    if (rest < 0)
        return;
    breakdown->unexplained_bytes = rest;
    breakdown->used_bytes = overhead_bytes + breakdown->held_bytes +
                            known_or_zero(breakdown->pool_cache_bytes) +
                            known_or_zero(breakdown->graph_cache_bytes);
}

/* The breakdown when the ledger stood as in `now`. */
static struct capture_breakdown explain(const struct collector *collector,
                                        const struct device *device, const struct reading *now)
{
    struct capture_breakdown breakdown = {
        .device = device->identity.device,
        .time_ns = now->time_ns,
        .polled_ns = CAPTURE_UNKNOWN,
        .used_bytes = CAPTURE_UNKNOWN,
        .held_bytes = now->held_bytes,
        .pool_cache_bytes = CAPTURE_UNKNOWN,
        .graph_cache_bytes = CAPTURE_UNKNOWN,
        .other_process_bytes = CAPTURE_UNKNOWN,
        .unexplained_bytes = CAPTURE_UNKNOWN,
    };
    add_contexts(&collector->gpu->devices, &breakdown);
    const struct reading *latest = &device->latest;
    if (!latest->is_valid)
        return breakdown;
    const struct gpu_poll *poll = &latest->poll;
    breakdown.polled_ns = latest->time_ns;
    breakdown.other_process_bytes = poll->other_process_bytes;
    breakdown.graph_cache_bytes = graph_cache(poll, now->graph_bytes);
    if (is_known(poll->pool_cache_bytes))
        breakdown.pool_cache_bytes = at_least_zero(
            poll->pool_cache_bytes + (int64_t)(latest->pooled_bytes - now->pooled_bytes));
    enum gauge gauge = is_known(poll->used_bytes[GAUGE_DRIVER]) ? GAUGE_DRIVER : GAUGE_NVML;
    if (is_known(poll->used_bytes[gauge]))
        settle(&breakdown, overhead(latest, gauge));
    return breakdown;
}

struct capture_breakdown breakdown_now(const struct collector *collector,
                                       const struct device *device, int mark)
{
    struct reading now = read_ledger(collector, device);
    struct capture_breakdown breakdown = explain(collector, device, &now);
    breakdown.mark = mark;
    return breakdown;
}

static void take_mark(struct collector *collector, struct device *device, enum mark_id mark)
{
    device->marks[mark] = breakdown_now(collector, device, mark);
    device->has_mark[mark] = true;
}

void breakdown_mark_peak(struct collector *collector, struct device *device, bool is_in_graph)
{
    take_mark(collector, device, MARK_PEAK);
    device->peak = read_ledger(collector, device);
    device->is_peak_in_graph = is_in_graph;
    device->is_peak_polled = false;
}

static bool suits_peak(const struct device *device, const struct reading *reading)
{
    return device->has_mark[MARK_PEAK] && !device->is_peak_polled &&
           (device->is_peak_in_graph || reading->changes == device->peak.changes);
}

bool breakdown_awaits_poll(const struct collector *collector, const struct device *device)
{
    struct reading now = read_ledger(collector, device);
    return suits_peak(device, &now);
}

void breakdown_mark_all(struct collector *collector, enum mark_id mark)
{
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        if (collector->gpu->devices.by_ordinal[ordinal])
            take_mark(collector, device_get(collector, ordinal), mark);
}

void breakdown_poll(struct collector *collector, const struct gpu_poll *poll)
{
    struct device *device = device_get(collector, poll->device);
    device->pending = read_ledger(collector, device);
    device->pending.poll = *poll;
    if (is_known(poll->free_bytes))
        device->free_bytes = poll->free_bytes;
}

static int64_t measured_cost(const struct reading *before, const struct reading *after)
{
    for (enum gauge gauge = 0; gauge < GAUGE_COUNT && before->is_valid; gauge++)
        if (is_known(before->poll.used_bytes[gauge]) && is_known(after->poll.used_bytes[gauge]))
            return overhead(after, gauge) - overhead(before, gauge);
    return CAPTURE_UNKNOWN;
}

static void charge_context(struct collector *collector, const struct device *device,
                           const struct gpu_poll_end *end)
{
    const struct devices *devices = &collector->gpu->devices;
    struct context *context = context_by_handle(devices, end->context);
    if (!context)
        context = context_primary(devices, end->device);
    int64_t cost = measured_cost(&device->before, &device->latest);
    if (!context || !is_known(cost))
        return;
    if (end->role == POLL_AFTER_MODULE) {
        context->module_bytes = at_least_zero(context->module_bytes + cost);
    } else if (cost >= 0 && !is_known(context->bytes)) {
        context->bytes = cost;
        context->is_changed = true;
    }
}

/* A rise counts when the rounding of new blocks cannot explain it. Falling back by half starts
 * afresh. */
static void follow_growth(struct growth *growth, int64_t bytes, const struct reading *reading)
{
    if (!growth->has_begun || bytes < (growth->base_bytes + growth->high_bytes) / 2) {
        *growth = (struct growth){.base_bytes = bytes,
                                  .high_bytes = bytes,
                                  .blocks = reading->held_blocks,
                                  .has_begun = true};
        return;
    }
    int64_t rise = bytes - growth->high_bytes;
    int64_t new_blocks = at_least_zero((int64_t)(reading->held_blocks - growth->blocks));
    growth->blocks = reading->held_blocks;
    if (rise < GROWTH_STEP_BYTES)
        return;
    growth->high_bytes = bytes;
    if (rise <= new_blocks * ROUNDING_BYTES) {
        growth->base_bytes += rise;
        return;
    }
    if (!growth->rises++)
        growth->since_ns = reading->time_ns;
    growth->risen_ns = reading->time_ns;
}

int64_t breakdown_growth(const struct device *device)
{
    const struct growth *growth = &device->growth;
    /* Growth that has rested for longer than it lasted was a warm-up. */
    bool is_recent =
        device->latest.time_ns - growth->risen_ns <= growth->risen_ns - growth->since_ns;
    return growth->rises >= GROWTH_RISES && is_recent ? growth->high_bytes - growth->base_bytes : 0;
}

static void accept_poll(struct collector *collector, struct device *device,
                        const struct gpu_poll_end *end)
{
    device->latest = device->pending;
    device->latest.is_valid = true;
    if (end->role == POLL_AFTER_CONTEXT || end->role == POLL_AFTER_MODULE)
        charge_context(collector, device, end);
    struct capture_breakdown polled = explain(collector, device, &device->latest);
    /* Without the others' share, their growth would look like ours. */
    if (is_known(polled.unexplained_bytes) && is_known(polled.other_process_bytes))
        follow_growth(&device->growth, polled.unexplained_bytes, &device->latest);
    if (suits_peak(device, &device->latest)) {
        device->marks[MARK_PEAK] = explain(collector, device, &device->peak);
        device->marks[MARK_PEAK].mark = MARK_PEAK;
        device->is_peak_polled = true;
    }
}

void breakdown_end_poll(struct collector *collector, const struct gpu_poll_end *end)
{
    struct device *device = device_get(collector, end->device);
    if (end->is_valid)
        accept_poll(collector, device, end);
    device->before = device->latest;
    device->before.is_valid = end->is_valid && end->role == POLL_BEFORE;
}
