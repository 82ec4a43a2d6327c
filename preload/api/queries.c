/* The functions of the C API that read the whole run's figures. */
#include "collector/gpu/queries.h"

#include "collector/intervals/scopes.h"
#include "preload/api/api.h"

static uint64_t or_zero(int64_t figure)
{
    return figure == CAPTURE_UNKNOWN ? 0 : figure;
}

static int read_probe(struct collector *collector, void *state)
{
    struct capture_probe probe = gpu_probe(collector);
    *(struct gpumemtrace_probe_state *)state = (struct gpumemtrace_probe_state){
        .allocations_total = probe.allocations_total,
        .oom_total = probe.oom_total,
        .max_generation_observed = probe.max_generation_observed,
        .kernels_in_flight = probe.kernels_in_flight,
        .kernels_total = probe.kernels_total,
        .vram_free_bytes = or_zero(probe.vram_free_bytes),
        .vram_total_bytes = or_zero(probe.vram_total_bytes),
    };
    return 0;
}

int gpumemtrace_probe(struct gpumemtrace_probe_state *state)
{
    struct gpumemtrace_probe_state own;
    int error = api_is_sized(state) ? api_ask(read_probe, &own) : -EINVAL;
    if (!error)
        api_copy_out(state, &own, sizeof own);
    return error;
}

struct stats_request {
    struct space_pattern space;
    struct gpumemtrace_stats stats;
};

static int read_stats(struct collector *collector, void *argument)
{
    struct stats_request *request = argument;
    struct gpumemtrace_stats *stats = &request->stats;
    const struct level_gauge *gauge = gauges_find(scopes_gauges(collector), &request->space);
    stats->peak_bytes = gauge ? gauge_peak(*gauge) : 0;
    vector_for_each (entry, &collector->spaces) {
        const struct space *space = *entry;
        if (!space_pattern_matches(&request->space, space->kind, space->device, space->pool))
            continue;
        stats->live_bytes += space->ledger.live.bytes;
        stats->live_blocks += space->ledger.live.blocks;
        stats->allocations += space->ledger.allocations;
        stats->frees += ledger_frees(&space->ledger);
    }
    stats->is_sampled = request->space.kind == KIND_HOST && settings.host == HOST_SAMPLED;
    stats->free_ratio = stats->allocations ? (double)stats->frees / (double)stats->allocations : 0;
    return 0;
}

int gpumemtrace_memory_stats(const char *space, struct gpumemtrace_stats *stats)
{
    struct stats_request request = {0};
    int error = api_is_sized(stats) ? api_parse_space(space, &request.space) : -EINVAL;
    if (!error)
        error = api_ask(read_stats, &request);
    if (!error)
        api_copy_out(stats, &request.stats, sizeof request.stats);
    return error;
}

struct name_request {
    size_t number;
    struct text name;
};

static int read_name(struct collector *collector, void *argument)
{
    struct name_request *request = argument;
    const struct gauges *gauges = scopes_gauges(collector);
    if (request->number >= gauges->list.count)
        return -ENOENT;
    gauge_name(gauges->list.items[request->number], &request->name);
    return request->name.is_cut ? -ERANGE : 0;
}

int gpumemtrace_space_name(size_t number, char *name, size_t capacity)
{
    if (!name || !capacity)
        return -EINVAL;
    return api_ask(read_name, &(struct name_request){number, text_in(name, capacity)});
}
