#include "report/view/rows.h"

#include "report/analysis/category.h"
#include "report/analysis/opaque.h"
#include "report/analysis/pools.h"
#include "report/model/family.h"
#include "report/symbols/symbols.h"
#include "report/view/resident.h"

struct row gpu_row(const struct gpu *gpu)
{
    return (struct row){{
        TEXT("host", gpu->host),
        TEXT("uuid", gpu->uuid),
        TEXT("name", gpu->name),
        NUMBER("capacity_bytes", gpu->capacity_bytes),
        NUMBER("processes", gpu->processes),
        NUMBER("peak_bytes", gpu->peak_bytes),
        NUMBER("peak_time_ns", gpu->peak_time_ns),
        FLAG("peak_is_exact", gpu->peak_is_exact),
        NUMBER("peak_used_bytes", gpu->used.bytes),
        FLAG("peak_used_is_exact", gpu->used.is_exact),
        FLAG("may_be_stale", gpu->may_be_stale),
    }};
}

struct row process_row(const struct process *process)
{
    return (struct row){{
        NUMBER("exit_status", process->exit_status),
        NUMBER("signal", process->signal),
        TEXT("ended", ended_name(process->ended)),
        NUMBER("start_ns", process->start_ns),
        NUMBER("end_ns", process->last_ns),
        FLAG("complete", process->is_complete),
        FLAG("dismissed", process_was_dismissed(process)),
        FLAG("may_be_stale", process_may_be_stale(process)),
    }};
}

struct row probe_row(const struct capture_probe *probe)
{
    return (struct row){{
        COUNTER("allocations_total", probe->allocations_total,
                "Device and managed allocations that succeeded."),
        COUNTER("oom_total", probe->oom_total, "CUDA allocations that ran out of memory."),
        GAUGE("max_generation_observed", probe->max_generation_observed,
              "The most times that a context was made again."),
        GAUGE("kernels_in_flight", probe->kernels_in_flight,
              "Kernels launched and not yet known to be complete."),
        COUNTER("kernels_total", probe->kernels_total, "Kernels launched."),
        GAUGE("vram_free_bytes", probe->vram_free_bytes, "Free memory on the devices in use."),
        GAUGE("vram_total_bytes", probe->vram_total_bytes, "All memory on the devices in use."),
    }};
}

struct row device_row(const struct device *device)
{
    return (struct row){{
        DEVICE(device->ordinal),
        TEXT("uuid", device->uuid),
        TEXT("name", device->name),
        NUMBER("capacity_bytes", device->capacity_bytes),
        NUMBER("limit_bytes", device->limit_bytes),
        NUMBER("generation", device->generation),
    }};
}

struct row device_use_row(const struct device *device)
{
    return (struct row){{
        NUMBER("imported_bytes", device->imported_bytes),
        NUMBER("imported_peak_bytes", device->imported_peak_bytes),
        NUMBER("unexplained_growth_bytes", device->unexplained_growth_bytes),
        NUMBER("unexplained_growth_since_ns", device->unexplained_growth_since_ns),
    }};
}

struct row breakdown_row(const struct breakdown *breakdown)
{
    return (struct row){{
        NUMBER("used_bytes", breakdown->used_bytes),
        FLAG("used_estimated", breakdown->is_used_estimated),
        NUMBER("polled_ns", breakdown->polled_ns),
        NUMBER("spilled_bytes", breakdown->spilled_bytes),
    }};
}

struct row share_row(const struct share *share)
{
    return (struct row){{
        TEXT("owner", share->owner),
        NUMBER("bytes", share->bytes),
        FLAG("measured", share->is_measured),
    }};
}

struct row context_row(const struct context *context)
{
    return (struct row){{
        FLAG("primary", context->is_primary),
        NUMBER("created_ns", context->created_ns),
        NUMBER("destroyed_ns", context->destroyed_ns),
        NUMBER("bytes", context->bytes),
        STACK("stack", context->stack),
    }};
}

struct cell requested_cell(const struct oom *oom)
{
    return oom_has_size(oom) ? UNSIGNED("requested_bytes", oom->requested_bytes)
                             : NUMBER("requested_bytes", UNKNOWN);
}

struct row oom_row(const struct process *process, const struct oom *oom)
{
    return (struct row){{
        NUMBER("time_ns", oom->time_ns),
        NUMBER("thread", oom->thread),
        TEXT("kind", space_kind_name(oom->kind)),
        DEVICE(oom->device),
        TEXT("pool", oom->pool),
        TEXT("call", oom->call),
        requested_cell(oom),
        SIZES("shape", oom->shape),
        TEXT("dtype", oom->dtype),
        NUMBER("live_bytes", oom->live_bytes),
        NUMBER("free_bytes", oom->free_bytes),
        NUMBER("reserved_bytes", oom->reserved_bytes),
        NUMBER("largest_gap_bytes", oom->largest_gap_bytes),
        FLAG("recovered", oom->is_recovered),
        TEXT("scope", process_scope_path(process, oom->scope)),
        STACK("stack", oom->stack),
    }};
}

struct row oom_block_row(const struct process *process, const struct oom *oom,
                         const struct oom_block *block)
{
    const struct space *space = process_space(process, block->space);
    return (struct row){{
        TEXT("space", space ? space->name : NULL),
        UNSIGNED("address", block->address),
        NUMBER("bytes", block->bytes),
        NUMBER("age_ns", oom_block_age(oom, block)),
        STACK("stack", block->stack),
    }};
}

struct row survivor_row(const struct survivor *survivor)
{
    return (struct row){{
        NUMBER("blocks", survivor->blocks),
        NUMBER("bytes", survivor->bytes),
        NUMBER("idle_bytes", survivor->idle_bytes),
        STACK("stack", survivor->stack),
    }};
}

struct row error_row(const struct error *error)
{
    return (struct row){{
        TEXT("kind", error_kind_name(error->kind)),
        NUMBER("count", error->count),
        NUMBER("time_ns", error->time_ns),
        TEXT("call", error->call),
        UNSIGNED("address", error->address),
        NUMBER("bytes", error->bytes),
        NUMBER("block_address", error->block_address),
        NUMBER("block_bytes", error->block_bytes),
        STACK("stack", error->stack),
        STACK("allocation_stack", error->allocation_stack),
        STACK("free_stack", error->free_stack),
    }};
}

struct row kernel_row(struct run *run, const struct kernel *kernel)
{
    return (struct row){{
        TEXT("name", demangle(run, kernel->name)),
        NUMBER("launches", kernel->launches),
        SHAPE("grid", kernel->grid),
        SHAPE("block", kernel->block),
        NUMBER("shared_bytes", kernel->shared_bytes),
        NUMBER("timed_launches", kernel->timed_launches),
        NUMBER("total_ns", kernel->total_ns),
    }};
}

struct row scope_row(const struct scope *scope)
{
    return (struct row){{
        TEXT("label", scope->label),
        TEXT("path", scope->path),
        NUMBER("count", scope->count),
        NUMBER("total_ns", scope->total_ns),
    }};
}

struct row usage_row(const struct scope_usage *usage)
{
    return (struct row){{
        NUMBER("peak_bytes", usage->peak_bytes),
        NUMBER("peak_increase_bytes", usage->peak_increase_bytes),
        NUMBER("delta_bytes", usage->delta_bytes),
    }};
}

struct row space_name_row(const struct space *space)
{
    return (struct row){{
        TEXT("kind", space_kind_name(space->kind)),
        DEVICE(space->device),
        TEXT("pool", space->pool),
    }};
}

struct row space_row(const struct space *space)
{
    const struct mark *peak = &space->marks[MARK_PEAK];
    return (struct row){{
        FLAG("sampled", space->is_sampled),
        GAUGE("live_bytes", space->live.bytes, "Bytes held now."),
        GAUGE("live_blocks", space->live.blocks, "Blocks held now."),
        GAUGE("peak_bytes", peak->held.bytes, "The most bytes held at once."),
        NUMBER("peak_blocks", peak->held.blocks),
        NUMBER("peak_time_ns", peak->is_taken ? peak->time_ns : UNKNOWN),
        TEXT("peak_scope", process_scope_path(space->process, peak->scope)),
        COUNTER("total_bytes", space->total_bytes, "Bytes allocated so far."),
        COUNTER("allocations", space->allocations, "Blocks allocated so far."),
        COUNTER("frees", space->frees, "Blocks freed so far."),
        ONLY_IF(space->pool, NUMBER("reserved_bytes", space->reserved_bytes)),
        ONLY_IF(space->pool, NUMBER("reserved_peak_bytes", space->reserved_peak_bytes)),
        ONLY_IF(space->pool, FLAG("unmapped", space->is_unmapped)),
    }};
}

struct row growth_row(const struct growth *growth)
{
    return (struct row){{
        STACK("stack", growth->site->stack),
        NUMBER("since_ns", growth->since_ns),
        NUMBER("until_ns", growth->until_ns),
        NUMBER("growth_bytes", growth->bytes),
        NUMBER("bytes_per_second", growth->per_second),
        NUMBER("held_bytes", growth->held_bytes),
    }};
}

struct row tensor_row(const struct space *space, const struct tensor *tensor, int64_t site)
{
    return (struct row){{
        TEXT("layer", tensor->layer),
        SIZES("shape", tensor->shape),
        TEXT("dtype", tensor->dtype),
        TEXT("category", site_tag_category(tensor_category(space, tensor))),
        FLAG("inferred", !tensor->found_as),
        NUMBER("bytes", tensor->held.bytes),
        NUMBER("blocks", tensor->held.blocks),
        NUMBER("site", site == NOT_LISTED ? UNKNOWN : site),
    }};
}

struct row site_row(const struct space *space, size_t id, const struct site_readings *readings)
{
    static const char *const ends[] = {
        [STACK_WHOLE] = "whole", [STACK_CUT] = "cut",           [STACK_AT_DEPTH] = "depth",
        [STACK_SHORT] = "short", [STACK_OVERFLOW] = "overflow", [STACK_UNSAVED] = "unsaved"};
    const struct site *site = &space->sites.items[id];
    const struct holding *at = readings->at.sites, *change = readings->change.sites,
                         *in_scope = readings->in_scope.sites;
    const struct space *pool = site_pool(space, site);
    const struct opaque_pool *opaque = stack_opaque_pool(site->stack);
    bool is_of_cuda =
        space->kind == KIND_DEVICE || space->kind == KIND_MANAGED || space->kind == KIND_PINNED;
    return (struct row){{
        STACK("stack", site->stack),
        TEXT("stack_end", site->stack ? ends[site->stack->end] : NULL),
        NUMBER("allocations", site->allocations),
        NUMBER("total_bytes", site->total_bytes),
        NUMBER("bytes_at_peak", site->at_peak.bytes),
        NUMBER("blocks_at_peak", site->at_peak.blocks),
        NUMBER("live_bytes", site->live.bytes),
        NUMBER("live_blocks", site->live.blocks),
        ONLY_IF(kind_is_of_host(space->kind),
                NUMBER("resident_bytes", site_resident_bytes(space, site))),
        ONLY_IF(is_of_cuda, NUMBER("bytes_at_reset", site->at_reset.bytes)),
        ONLY_IF(is_of_cuda, NUMBER("blocks_at_reset", site->at_reset.blocks)),
        ONLY_IF(at, NUMBER("bytes_at", holding_if_known(at[id], readings->at.omitted_bytes).bytes)),
        ONLY_IF(at,
                NUMBER("blocks_at", holding_if_known(at[id], readings->at.omitted_bytes).blocks)),
        ONLY_IF(change, NUMBER("growth_bytes", change[id].bytes)),
        ONLY_IF(change, NUMBER("growth_blocks", change[id].blocks)),
        ONLY_IF(in_scope, NUMBER("bytes_in_scope", in_scope[id].bytes)),
        ONLY_IF(in_scope, NUMBER("allocations_in_scope", in_scope[id].blocks)),
        ONLY_IF(space->kind == KIND_DEVICE, TEXT("owner", site_owner(space, site))),
        ONLY_IF(space->kind == KIND_DEVICE, FLAG("estimated", site->tag == TAG_ESTIMATED)),
        ONLY_IF(pool, TEXT("segments_of", pool->pool)),
        ONLY_IF(opaque, TEXT("opaque_pool", opaque->name)),
        ONLY_IF(space->pool, TEXT("category", site_tag_category(site_category(space, site)))),
    }};
}
