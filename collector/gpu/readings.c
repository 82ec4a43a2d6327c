#include "collector/gpu/readings.h"

#include "collector/gpu/breakdown.h"
#include "collector/gpu/gpu.h"

/* A poll that comes this long after a call no longer shows what that call alone cost. */
enum { MEASURE_LIFE_NS = 1000 * 1000 * 1000 };

struct reading reading_of_ledger(const struct gpu *gpu, const struct device *device)
{
    struct reading reading = {.time_ns = gpu->core->time_ns,
                              .pooled_bytes = device->pooled_bytes,
                              .graph_bytes = device->graph_bytes,
                              .slack_bytes = rounding_slack(&device->rounding)};
    const struct space *space = space_find(gpu->core, KIND_DEVICE, device->identity.device, NULL);
    if (space) {
        reading.held_bytes = space->ledger.live.bytes;
        reading.held_blocks = space->ledger.live.blocks;
        reading.changes = space->ledger.allocations + ledger_frees(&space->ledger);
    }
    return reading;
}

int64_t reading_graph_cache(const struct gpu_poll *poll, uint64_t graph_bytes)
{
    return is_known(poll->graph_reserved_bytes)
               ? at_least_zero(poll->graph_reserved_bytes - (int64_t)graph_bytes)
               : CAPTURE_UNKNOWN;
}

static int64_t beyond_blocks(const struct reading *reading, enum gauge gauge)
{
    const struct gpu_poll *poll = &reading->poll;
    return poll->used_bytes[gauge] - (int64_t)reading->held_bytes -
           known_or_zero(poll->pool_cache_bytes) -
           known_or_zero(reading_graph_cache(poll, reading->graph_bytes));
}

int64_t reading_overhead(const struct device *device, const struct reading *reading,
                         enum gauge gauge)
{
    return beyond_blocks(reading, gauge) -
           (rounding_is_seen(&device->rounding) ? reading->slack_bytes : 0);
}

void readings_begin_poll(struct gpu *gpu, const struct gpu_poll *poll)
{
    struct devices *devices = &gpu->devices;
    struct device *device = device_get(gpu, poll->device);
    struct map_entry *entry = map_insert(&devices->open_polls, thread_key(gpu->core));
    if (!entry->pointer)
        entry->pointer = heap_alloc(sizeof(struct reading));
    struct reading *reading = entry->pointer;
    *reading = reading_of_ledger(gpu, device);
    reading->poll = *poll;
    reading->number = ++device->polls;
    attempt_add_to_reading(&gpu->attempt, reading);
    if (is_known(poll->free_bytes))
        device->free_bytes = poll->free_bytes;
}

/* Whether the reading is the first since the measured calls ended. */
static bool ends_measure(const struct measure *measure, const struct reading *reading)
{
    return measure->context && reading->number > measure->earlier_polls;
}

static bool is_in_time(const struct measure *measure, const struct reading *reading)
{
    return measure->is_polled && reading->time_ns - measure->time_ns < MEASURE_LIFE_NS;
}

void readings_add_load(struct gpu *gpu, const struct gpu_load *load)
{
    struct device *device = device_get(gpu, load->device);
    bool is_polled = device->load.is_polled || load->is_polled;
    device->load = (struct measure){load->context, gpu->core->time_ns, device->polls, is_polled};
}

static bool have_gauge(const struct reading *before, const struct reading *after, enum gauge gauge)
{
    return before->is_valid && is_known(before->poll.used_bytes[gauge]) &&
           is_known(after->poll.used_bytes[gauge]);
}

/* By the best gauge that both have. Our own figure at 0 is no evidence: see forget_false_shares. */
static int64_t rise_between(const struct device *device, const struct reading *before,
                            const struct reading *after)
{
    for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++)
        if (have_gauge(before, after, gauge) &&
            (gauge != GAUGE_PROCESS || after->poll.used_bytes[gauge]))
            return reading_overhead(device, after, gauge) - reading_overhead(device, before, gauge);
    return CAPTURE_UNKNOWN;
}

static void charge_load(struct gpu *gpu, struct device *device, const struct reading *reading)
{
    const struct devices *devices = &gpu->devices;
    struct context *context = context_by_handle(devices, device->load.context)
                                  ?: context_primary(devices, device->identity.device);
    int64_t cost = rise_between(device, &device->latest, reading);
    if (context && is_known(cost) && is_in_time(&device->load, reading))
        context->module_bytes = at_least_zero(context->module_bytes + cost);
    device->load = (struct measure){0};
}

/* A first context needs NVML, so it may wait for a later poll, while kernels are being loaded. */
static void charge_context(struct gpu *gpu, struct device *device, const struct reading *reading)
{
    struct context *context = context_by_handle(&gpu->devices, device->creation.context);
    int64_t rise = rise_between(device, &device->before_creation, reading);
    bool is_wanted = context && is_in_time(&device->creation, reading);
    if (is_wanted && !is_known(rise))
        return;
    if (is_wanted && rise >= context->module_bytes) {
        context->bytes = rise - context->module_bytes;
        context->is_changed = true;
        footprint_add_context(&device->footprint, context->bytes);
    }
    device->creation = (struct measure){0};
}

/* Some drivers list every process of a container with 0 bytes. */
static void forget_false_shares(struct reading *reading, struct costs costs)
{
    int64_t *own = &reading->poll.used_bytes[GAUGE_PROCESS];
    if (is_known(*own) && (*own < (int64_t)reading->held_bytes || (!*own && costs.context_bytes)))
        *own = reading->poll.other_process_bytes = CAPTURE_UNKNOWN;
}

/* Loads are measured on the whole device, where a neighbour may have been allocating. Our own
 * figure bounds them. */
static void bound_loads(struct gpu *gpu, struct device *device, const struct reading *reading,
                        struct costs costs)
{
    struct devices *devices = &gpu->devices;
    int64_t excess = known_or_zero(costs.context_bytes) + costs.module_bytes -
                     reading_overhead(device, reading, GAUGE_PROCESS);
    if (excess <= 0)
        return;
    for (struct moment *mark = device->marks; mark < device->marks + MARK_COUNT; mark++)
        if (!mark->has_next_lists)
            mark->costs.module_bytes =
                smaller(mark->costs.module_bytes, at_least_zero(costs.module_bytes - excess));
    vector_for_each (context, &devices->contexts) {
        if (context->device != device->identity.device || !context_is_live(context))
            continue;
        int64_t cut = smaller(excess, context->module_bytes);
        context->module_bytes -= cut;
        excess -= cut;
    }
}

static int64_t above_noise(int64_t bytes)
{
    return bytes >= GAUGE_NOISE_BYTES ? bytes : 0;
}

static struct surroundings survey(const struct gpu *gpu, const struct gpu_poll *poll)
{
    struct surroundings found = {.listed_bytes = poll->other_process_bytes};
    const int64_t *used = poll->used_bytes;
    found.has_both_views = is_known(used[GAUGE_DRIVER]) && is_known(used[GAUGE_NVML]);
    /* Under a limit, the driver gives as free only what this process may still take. */
    if (is_known(poll->card_free_bytes))
        found.withheld_bytes = above_noise(poll->card_free_bytes - poll->free_bytes);
    if (!is_known(found.listed_bytes) || !is_known(used[GAUGE_PROCESS]) ||
        !is_known(used[GAUGE_NVML]))
        return found;
    int64_t in_use = used[GAUGE_NVML];
    if (is_known(used[GAUGE_DRIVER]))
        in_use = smaller(in_use, used[GAUGE_DRIVER] - found.withheld_bytes);
    int64_t ownerless = above_noise(in_use - used[GAUGE_PROCESS] - found.listed_bytes);
    /* Managed pages may be in no process's figure. */
    const struct space *managed = space_find(gpu->core, KIND_MANAGED, NO_DEVICE, NULL);
    found.unseen_bytes =
        above_noise(ownerless - (managed ? (int64_t)managed->ledger.live.bytes : 0));
    found.may_miss_neighbours = above_noise(ownerless - found.unseen_bytes);
    return found;
}

static void take_lists(struct gpu *gpu, struct device *device, struct reading *reading)
{
    struct costs costs = contexts_cost(&gpu->devices, device->identity.device);
    forget_false_shares(reading, costs);
    bool has_own = is_known(reading->poll.used_bytes[GAUGE_PROCESS]);
    if (has_own)
        bound_loads(gpu, device, reading, costs);
    device->surroundings = survey(gpu, &reading->poll);
    /* NVML may have been slow to start. */
    for (struct moment *mark = device->marks; mark < device->marks + MARK_COUNT; mark++)
        if (!mark->surroundings.has_both_views && device->surroundings.has_both_views)
            mark->surroundings = device->surroundings;
    int64_t own_bytes = has_own ? reading->poll.used_bytes[GAUGE_PROCESS]
                                : reading->poll.used_bytes[GAUGE_DRIVER] -
                                      reading_overhead(device, reading, GAUGE_DRIVER) +
                                      known_or_zero(costs.context_bytes) + costs.module_bytes;
    if (device->surroundings.withheld_bytes)
        device->limit_bytes = own_bytes + reading->poll.free_bytes;
}

static void accept(struct gpu *gpu, struct device *device, struct reading *reading)
{
    const struct reading *previous = &device->latest;
    if (ends_measure(&device->load, reading))
        charge_load(gpu, device, reading);
    else if (have_gauge(previous, reading, GAUGE_DRIVER))
        rounding_compare(&device->rounding, reading->slack_bytes - previous->slack_bytes,
                         beyond_blocks(reading, GAUGE_DRIVER) -
                             beyond_blocks(previous, GAUGE_DRIVER));
    if (ends_measure(&device->creation, reading))
        charge_context(gpu, device, reading);
    if (reading->poll.has_lists)
        take_lists(gpu, device, reading);
    reading->is_valid = true;
    device->latest = *reading;
    breakdown_see_poll(gpu, device);
}

void readings_end_poll(struct gpu *gpu, bool is_valid)
{
    struct reading *reading = map_take(&gpu->devices.open_polls, thread_key(gpu->core)).pointer;
    if (!reading)
        return;
    struct device *device = device_get(gpu, reading->poll.device);
    /* Threads may end their polls in another order than they took them. */
    if (is_valid && reading->number > device->stale_polls) {
        device->stale_polls = reading->number;
        accept(gpu, device, reading);
    }
    heap_free(reading, sizeof *reading);
}

void readings_skip_poll(struct gpu *gpu, int ordinal)
{
    device_get(gpu, ordinal)->free_bytes = CAPTURE_UNKNOWN;
}
