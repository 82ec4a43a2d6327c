/* What a process did with CUDA, in JSON. */
#include "report/formats/json/parts.h"

#include "report/analysis/holders.h"
#include "report/view/holders.h"

/* Takes over the breakdown. */
static void write_breakdown(struct json *json, struct breakdown breakdown)
{
    json_cells(json, breakdown_row(&breakdown));
    json_rows(json, "breakdown", share, &breakdown.shares, true, share_row(share));
    free(breakdown.shares.items);
}

static void write_device(struct json *json, const struct process *process,
                         const struct device *device, struct moment moment)
{
    json_cells(json, device_row(device));
    write_breakdown(json, device_breakdown(process, device->ordinal, moment));
    json_begin_object(json, "at_end");
    write_breakdown(json, device_breakdown(process, device->ordinal, AT_END));
    json_end_object(json);
    json_cells(json, device_use_row(device));
    json_rows(json, "contexts", context, &process->contexts, context->device == device->ordinal,
              context_row(context));
}

static void write_oom(struct json *json, const struct process *process, const struct oom *oom)
{
    json_cells(json, oom_row(process, oom));
    write_breakdown(json, oom_breakdown(process, oom));
    json_rows(json, "largest_blocks", block, &oom->largest_blocks, true,
              oom_block_row(process, oom, block));
    json_rows(json, "survivors", survivor, &oom->survivors, true, survivor_row(survivor));
}

void json_gpu_members(struct json *json, const struct process *process,
                      const struct filters *filters)
{
    json_row(json, "probe", probe_row(&process->probe));
    json_int(json, "graph_launches", process->probe.graph_launches);
    json_bool(json, "kernels_estimated", process->probe.kernels_estimated > 0);
    json_int(json, "errors_total", process->probe.errors_total);
    json_objects(json, "devices", device, &process->devices, device->is_selected,
                 write_device(json, process, device, filters->at));
    json_objects(json, "ooms", oom, &process->ooms, oom->is_selected,
                 write_oom(json, process, oom));
    const struct holder_search none = {0}, *search = process_search(process) ?: &none;
    json_rows(json, "holders", holder, &search->holders, true, holder_row(search, holder));
    json_string(json, "holders_remark", search_remark(search));
    json_rows(json, "errors", error, &process->errors, true, error_row(error));
    json_rows(json, "kernels", kernel, &process->kernels, true, kernel_row(process->run, kernel));
    json_transfers(json, process);
}
