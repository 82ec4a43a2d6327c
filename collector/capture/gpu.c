/* The records of CUDA, and of the errors and out-of-memory events of pools. */
#include "collector/capture/records.h"
#include "collector/gpu/breakdown.h"

static void put_footprint(struct update *update, struct footprint *footprint)
{
    struct timeline *timeline = &footprint->timeline;
    if (!update_takes_at_once(update, &footprint->is_changed) || !timeline->open_until_ns)
        return;
    bool is_whole = update->extent == EXTENT_WHOLE;
    for (size_t i = is_whole ? 0 : timeline->written; i <= timeline->closed.count; i++) {
        const struct timeline_point *point =
            i < timeline->closed.count ? &timeline->closed.items[i] : &timeline->open;
        UPDATE_PUT(update, FOOTPRINT_POINT, footprint_point, point->first_ns, point->high_ns,
                   point->high_bytes, point->low_bytes, point->last_ns, point->last_bytes);
    }
    if (!is_whole)
        timeline->written = timeline->closed.count;
}

static void put_device(struct update *update, const struct gpu *gpu, struct device *device)
{
    int64_t grown_bytes = growth_bytes(&device->confirmed_growth);
    UPDATE_PUT(update, DEVICE, device, .device = device->identity.device,
               .uuid = capture_string(device->identity.uuid),
               .name = capture_string(device->identity.name),
               .capacity_bytes = device->identity.capacity_bytes, .generation = device->generation,
               .imported_bytes = device->imported_bytes,
               .imported_peak_bytes = device->imported_peak_bytes,
               .unexplained_growth_bytes = grown_bytes,
               .unexplained_growth_since_ns =
                   grown_bytes ? (int64_t)device->confirmed_growth.since_ns : CAPTURE_UNKNOWN,
               .limit_bytes = device->limit_bytes, .footprint_bytes = device->footprint.peak_bytes,
               .footprint_bound_bytes = footprint_bound(&device->footprint));
    put_footprint(update, &device->footprint);
    for (int mark = BREAKDOWN_AT_END; mark < MARK_COUNT; mark++) {
        if (mark != BREAKDOWN_AT_END && !device->marks[mark].is_taken)
            continue;
        struct capture_breakdown breakdown = breakdown_at(gpu, device, mark);
        update_put(update, RECORD_BREAKDOWN, &breakdown);
    }
}

static void put_devices(struct update *update, struct gpu *gpu)
{
    struct devices *devices = &gpu->devices;
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        if (devices->by_ordinal[ordinal])
            put_device(update, gpu, devices->by_ordinal[ordinal]);
    vector_for_each (context, &devices->contexts)
        if (update_takes_at_once(update, &context->is_changed))
            UPDATE_PUT(update, CONTEXT, context, .id = context->id, .device = context->device,
                       .is_primary = context->is_primary, .created_ns = context->created_ns,
                       .destroyed_ns = context->destroyed_ns, .bytes = context->bytes,
                       .stack = update_stack(update, context->stack));
}

static void put_ooms(struct update *update, struct ooms *ooms)
{
    vector_for_each (oom, &ooms->list) {
        if (!update_takes_at_once(update, &oom->is_changed))
            continue;
        struct capture_oom record = oom->record;
        record.stack = update_stack(update, record.stack);
        update_put(update, RECORD_OOM, &record);
        if (oom->has_shape)
            put_oom_tensor(update, &oom->shape);
        for (int i = 0; i < oom->largest_count; i++) {
            struct capture_oom_block block = oom->largest[i];
            block.stack = update_stack(update, block.stack);
            update_put(update, RECORD_OOM_BLOCK, &block);
        }
        for (int i = 0; i < oom->survivor_count; i++) {
            struct capture_oom_survivor survivor = oom->survivors[i];
            survivor.stack = update_stack(update, survivor.stack);
            update_put(update, RECORD_OOM_SURVIVOR, &survivor);
        }
    }
}

static void put_error(struct update *update, struct capture_error record)
{
    record.stack = update_stack(update, record.stack);
    record.allocation_stack = update_stack(update, record.allocation_stack);
    record.free_stack = update_stack(update, record.free_stack);
    update_put(update, RECORD_ERROR, &record);
}

static void put_transfers(struct update *update, const struct transfers *transfers)
{
    for (int direction = 0; direction < TRANSFER_DIRECTION_COUNT; direction++)
        if (transfers->copies[direction])
            UPDATE_PUT(update, TRANSFER, transfer, direction, transfers->copies[direction],
                       transfers->bytes[direction]);
}

void put_gpu(struct update *update, struct gpu *gpu, struct written *written)
{
    struct capture_probe probe = gpu_probe(gpu);
    update->payer = PAYER_TOTALS;
    update_put(update, RECORD_PROBE, &probe);
    put_transfers(update, &gpu->transfers);
    put_devices(update, gpu);
    put_ooms(update, &gpu->ooms);
    vector_for_each (site, &gpu->resets.sites)
        if (update_takes_at_once(update, &site->is_changed))
            update_put(update, RECORD_RESET_SITE, &site->record);
    turns_for_each (i, &written->errors, gpu->errors.list.count) {
        struct error *error = &gpu->errors.list.items[i];
        if (update_takes(update, DETAIL_COUNTS, &written->errors, i, &error->is_changed))
            put_error(update, error->record);
    }
    turns_for_each (i, &written->kernels, gpu->kernels.launched.count) {
        struct kernel *kernel = gpu->kernels.launched.items[i];
        if (!update_takes(update, DETAIL_COUNTS, &written->kernels, i, &kernel->is_changed))
            continue;
        struct capture_kernel record = kernel_record(kernel);
        update_put(update, RECORD_KERNEL, &record);
    }
}

void put_tally(struct update *update, const struct tally *tally)
{
    update_put(update, RECORD_PROBE, &tally->probe);
    vector_for_each (error, &tally->errors)
        put_error(update, *error);
    vector_for_each (kernel, &tally->kernels)
        update_put(update, RECORD_KERNEL, kernel);
    put_transfers(update, &tally->transfers);
}
