/* What a process did with CUDA, in JSON. */
#include "report/formats/json/parts.h"

#include "report/symbols/symbols.h"

/* Takes over the breakdown. */
static void write_breakdown(struct json *json, struct breakdown breakdown)
{
    json_cells(json, breakdown_row(&breakdown));
    json_rows(json, "breakdown", share, &breakdown.shares, share_row(share));
    free(breakdown.shares.items);
}

static void write_device(struct json *json, const struct process *process,
                         const struct device *device, struct moment moment)
{
    json_begin_object(json, NULL);
    json_cells(json, device_row(device));
    write_breakdown(json, device_breakdown(process, device->ordinal, moment));
    json_begin_object(json, "at_end");
    write_breakdown(json, device_breakdown(process, device->ordinal, AT_END));
    json_end_object(json);
    json_cells(json, device_use_row(device));
    json_begin_array(json, "contexts");
    array_for_each (context, &process->contexts)
        if (context->device == device->ordinal)
            json_row(json, NULL, context_row(context));
    json_end_array(json);
    json_end_object(json);
}

static void write_oom(struct json *json, const struct process *process, const struct oom *oom)
{
    json_begin_object(json, NULL);
    json_cells(json, oom_row(process, oom));
    write_breakdown(json, oom_breakdown(process, oom));
    json_rows(json, "largest_blocks", block, &oom->largest_blocks,
              oom_block_row(process, oom, block));
    json_end_object(json);
}

static void write_kernel(struct json *json, struct run *run, const struct kernel *kernel)
{
    json_begin_object(json, NULL);
    json_string(json, "name", demangle(run, kernel->name));
    json_int(json, "launches", kernel->launches);
    json_int_array(json, "grid", kernel->grid, COUNT_OF(kernel->grid));
    json_int_array(json, "block", kernel->block, COUNT_OF(kernel->block));
    json_int(json, "shared_bytes", kernel->shared_bytes);
    json_int(json, "timed_launches", kernel->timed_launches);
    json_int(json, "total_ns", kernel->total_ns);
    json_end_object(json);
}

static void write_transfers(struct json *json, const struct process *process)
{
    json_begin_object(json, "transfers");
    for (int direction = 0; direction < TRANSFER_DIRECTION_COUNT; direction++) {
        json_begin_object(json, transfer_direction_name(direction));
        json_int(json, "copies", process->transfers[direction].copies);
        json_int(json, "bytes", process->transfers[direction].bytes);
        json_end_object(json);
    }
    json_end_object(json);
}

void json_gpu_members(struct json *json, const struct process *process,
                      const struct filters *filters)
{
    json_row(json, "probe", probe_row(&process->probe));
    json_int(json, "graph_launches", process->probe.graph_launches);
    json_bool(json, "kernels_estimated", process->probe.kernels_estimated > 0);
    json_int(json, "errors_total", process->probe.errors_total);
    json_begin_array(json, "devices");
    array_for_each (device, &process->devices)
        if (device->is_selected)
            write_device(json, process, device, filters->at);
    json_end_array(json);
    json_begin_array(json, "ooms");
    array_for_each (oom, &process->ooms)
        if (oom->is_selected)
            write_oom(json, process, oom);
    json_end_array(json);
    json_rows(json, "errors", error, &process->errors, error_row(error));
    json_begin_array(json, "kernels");
    array_for_each (kernel, &process->kernels)
        write_kernel(json, process->run, kernel);
    json_end_array(json);
    write_transfers(json, process);
}
