/* The records of common/capture/gpu_records.h. */
#include "report/model/reader.h"

#include <sys/param.h>

void read_probe(struct reader *reader, const struct capture_probe *record)
{
    reader->process->probe = *record;
}

void read_device(struct reader *reader, const struct capture_device *record)
{
    struct device *device = reader->device = KEYED(&reader->process->devices, RECORD_DEVICE,
                                                   record->device, MAX_CAPTURE_DEVICES, "devices");
    if (!device)
        return;
    device->ordinal = reader_device(reader, record->device);
#define INT(name) device->name = record->name;
#define TEXT(name) device->name = reader_optional_text(reader, record->name);
    DEVICE_FIELDS(INT, TEXT)
#undef TEXT
#undef INT
    device->unexplained_growth_since_ns =
        record->unexplained_growth_bytes > 0
            ? reader_time(reader, record->unexplained_growth_since_ns)
            : UNKNOWN;
    if (record->footprint_bytes != UNKNOWN)
        device->footprint_bytes = reader_figure(reader, record->footprint_bytes, "size");
}

void read_footprint_point(struct reader *reader, const struct capture_footprint_point *record)
{
    if (!reader->device)
        return reader_fault(reader, "is corrupt: a point follows no device");
    reader_add_point(reader, &reader->device->footprint,
                     &(struct capture_point){0, record->first_ns, record->high_ns,
                                             record->high_bytes, record->low_bytes, record->last_ns,
                                             record->last_bytes});
}

void read_context(struct reader *reader, const struct capture_context *record)
{
    struct context *context =
        KEYED(&reader->process->contexts, RECORD_CONTEXT, record->id, MAX_ITEMS, "contexts");
    if (!context)
        return;
    *context = (struct context){
        .device = reader_device(reader, record->device),
        .is_primary = record->is_primary > 0,
        .created_ns = reader_time(reader, record->created_ns),
        .destroyed_ns = reader_time(reader, record->destroyed_ns),
        .bytes = record->bytes,
        .stack = reader_stack(reader, record->stack),
    };
}

void read_breakdown(struct reader *reader, const struct capture_breakdown *record)
{
    int64_t device = reader_range(reader, record->device, 0, INT32_MAX, "device");
    int64_t mark = reader_range(reader, record->mark, BREAKDOWN_AT_END, UINT8_MAX - 1, "mark");
    struct capture_breakdown *breakdown =
        KEYED(&reader->process->breakdowns, RECORD_BREAKDOWN, device << 8 | (mark + 1),
              MAX_CAPTURE_DEVICES * (MARK_COUNT + 1), "breakdowns");
    if (!breakdown)
        return;
    *breakdown = *record;
    breakdown->time_ns = reader_time(reader, record->time_ns);
    breakdown->polled_ns = reader_time(reader, record->polled_ns);
}

void read_oom(struct reader *reader, const struct capture_oom *record)
{
    struct oom *oom = reader->oom =
        KEYED(&reader->process->ooms, RECORD_OOM, record->id, MAX_ITEMS, "out-of-memory events");
    if (!oom)
        return;
    oom_deinit(oom);
    *oom = (struct oom){
        .id = record->id,
        .time_ns = reader_time(reader, record->time_ns),
        .thread = record->thread,
        .scope = record->scope,
        .kind = reader_range(reader, record->kind, 0, KIND_COUNT - 1, "kind"),
        .device = reader_device(reader, record->device),
        .pool = reader_optional_text(reader, record->pool),
        .call = reader_optional_text(reader, record->call),
        .requested_bytes = record->requested_bytes,
        .live_bytes = record->live_bytes,
        .free_bytes = record->free_bytes,
        .reserved_bytes = record->reserved_bytes,
        .largest_gap_bytes = record->largest_gap_bytes,
        .is_recovered = record->recovered > 0,
        .mark = record->mark == MARK_OOM_A || record->mark == MARK_OOM_B ? record->mark : NO_MARK,
        .stack = reader_stack(reader, record->stack),
    };
}

void read_oom_block(struct reader *reader, const struct capture_oom_block *record)
{
    struct oom *oom = reader->oom;
    if (!oom)
        reader_fault(reader, "is corrupt: a block follows no out-of-memory");
    else if (reader_has_room(reader, oom->largest_blocks.count, MAX_ITEMS, "blocks"))
        array_push(&oom->largest_blocks,
                   {
                       .space = record->space,
                       .address = record->address,
                       .bytes = record->bytes,
                       .allocated_ns = reader_time(reader, record->allocated_ns),
                       .stack = reader_stack(reader, record->stack),
                   });
}

void read_error(struct reader *reader, const struct capture_error *record)
{
    struct error *error =
        KEYED(&reader->process->errors, RECORD_ERROR, record->id, MAX_ITEMS, "errors");
    if (!error)
        return;
    *error = (struct error){
        .kind = reader_range(reader, record->kind, 0, ERROR_KIND_COUNT - 1, "error kind"),
        .count = record->count,
        .time_ns = reader_time(reader, record->time_ns),
        .call = reader_optional_text(reader, record->call),
        .address = record->address,
        .bytes = record->bytes,
        .block_address = record->block_address,
        .block_bytes = record->block_bytes,
        .stack = reader_stack(reader, record->stack),
        .allocation_stack = reader_stack(reader, record->allocation_stack),
        .free_stack = reader_stack(reader, record->free_stack),
    };
}

void read_kernel(struct reader *reader, const struct capture_kernel *record)
{
    struct kernel *kernel =
        KEYED(&reader->process->kernels, RECORD_KERNEL, record->id, MAX_ITEMS, "kernels");
    if (!kernel)
        return;
    *kernel = (struct kernel){
        .name = reader_optional_text(reader, record->name),
        .launches = reader_figure(reader, record->launches, "launch count"),
        .grid = {record->grid_x, record->grid_y, record->grid_z},
        .block = {record->block_x, record->block_y, record->block_z},
        .shared_bytes = record->shared_bytes,
        .timed_launches = MAX(record->timed_launches, 0),
        .total_ns = record->timed_launches > 0 ? record->total_ns : UNKNOWN,
    };
}

void read_transfer(struct reader *reader, const struct capture_transfer *record)
{
    int64_t direction = reader_figure(reader, record->direction, "direction");
    if (direction < TRANSFER_DIRECTION_COUNT)
        reader->process->transfers[direction] = *record;
}

void read_reset_site(struct reader *reader, const struct capture_reset_site *record)
{
    struct capture_reset_site *site =
        KEYED(&reader->reset_sites, RECORD_RESET_SITE, record->id, MAX_ITEMS, "sites of resets");
    if (site)
        *site = *record;
}

static void settle_resets(struct reader *reader)
{
    struct process *process = reader->process;
    struct holding room = {MAX_FIGURE - 1, MAX_FIGURE - 1};
    array_for_each (record, &reader->reset_sites) {
        const struct space *space = process_space(process, record->space);
        int64_t id = reader_range(reader, record->site, 0,
                                  space ? (int64_t)space->sites.count - 1 : -1, "site");
        room.bytes -= reader_range(reader, record->bytes, 0, room.bytes, "size");
        room.blocks -= reader_range(reader, record->blocks, 0, room.blocks, "block count");
        if (!space || *reader->fault)
            return;
        space->sites.items[id].at_reset.bytes += record->bytes;
        space->sites.items[id].at_reset.blocks += record->blocks;
    }
}

ORDER(by_ordinal, struct device, RISING(ordinal));
ORDER(by_launches, struct kernel, FALLING(launches));

void finish_gpu_records(struct reader *reader)
{
    struct process *process = reader->process;
    array_for_each (space, &process->spaces) {
        bool lacks_device = space->kind == KIND_DEVICE;
        array_for_each (device, &process->devices)
            lacks_device &= device->ordinal != space->device;
        if (lacks_device &&
            reader_has_room(reader, process->devices.count, MAX_CAPTURE_DEVICES, "devices"))
            array_push(&process->devices, {.ordinal = space->device,
                                           .capacity_bytes = UNKNOWN,
                                           .unexplained_growth_since_ns = UNKNOWN});
    }
    settle_resets(reader);
    array_sort(&process->devices, by_ordinal);
    array_sort(&process->kernels, by_launches);
    settle_ooms(process);
}
