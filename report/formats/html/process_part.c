/* What the page shows of a process apart from its spaces. */
#include "report/formats/html/parts.h"

#include "report/symbols/symbols.h"
#include "report/view/devices.h"

#include <sys/param.h>

/* The first items of an array, as many as the detail allows. */
#define KEPT(array, part) \
    (&(typeof(*(array))){.items = (array)->items, .count = MIN((array)->count, (part)->detail)})

static void write_breakdown(struct part *part, const struct process *process, int device,
                            struct moment moment)
{
    struct json *json = &part->json;
    SCOPED struct breakdown breakdown = device_breakdown(process, device, moment);
    if (breakdown.held_bytes == UNKNOWN)
        return;
    part_begin_row(part, moment_name(moment), breakdown_row(&breakdown));
    json_int(json, "time_ns", breakdown.time_ns);
    json_begin_array(json, "shares");
    array_for_each (share, &breakdown.shares) {
        if (!share_is_shown(share))
            continue;
        part_begin_row(part, NULL, share_row(share));
        json_bool(json, "held", share->is_held);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_devices(struct part *part, const struct process *process)
{
    struct json *json = &part->json;
    json_begin_array(json, "devices");
    array_for_each (device, &process->devices) {
        part_begin_row(part, NULL, device_row(device));
        json_cells(json, for_page(part, device_use_row(device)));
        json_begin_object(json, "breakdowns");
        for (enum moment_kind kind = 0; kind < MOMENT_TIME; kind++)
            write_breakdown(part, process, device->ordinal, (struct moment){.kind = kind});
        json_end_object(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "contexts");
    array_for_each (context, KEPT(&process->contexts, part)) {
        part_begin_row(part, NULL, context_row(context));
        json_int(json, "device", context->device);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_ooms(struct part *part, const struct process *process)
{
    struct json *json = &part->json;
    const struct oom *fatal = process_fatal_oom(process);
    json_begin_array(json, "ooms");
    array_for_each (oom, &process->ooms) {
        bool is_kept = oom == fatal || (size_t)(oom - process->ooms.items) < part->detail;
        if (!is_kept || !oom->is_selected)
            continue;
        part_begin_row(part, NULL, oom_row(process, oom));
        json_bool(json, "fatal", oom == fatal);
        if (oom == fatal)
            json_rows(json, "largest_blocks", block, &oom->largest_blocks,
                      for_page(part, oom_block_row(process, oom, block)));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_activity(struct part *part, const struct process *process)
{
    struct json *json = &part->json;
    json_begin_array(json, "kernels");
    array_for_each (kernel, KEPT(&process->kernels, part)) {
        json_begin_object(json, NULL);
        part_text(part, "name", demangle(part->run, kernel->name));
        json_int(json, "launches", kernel->launches);
        json_int(json, "total_ns", kernel->total_ns);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "transfers");
    for (int direction = 0; direction < TRANSFER_DIRECTION_COUNT; direction++) {
        if (process->transfers[direction].copies <= 0)
            continue;
        json_begin_object(json, NULL);
        json_string(json, "direction", transfer_direction_name(direction));
        json_int(json, "copies", process->transfers[direction].copies);
        json_int(json, "bytes", process->transfers[direction].bytes);
        json_end_object(json);
    }
    json_end_array(json);
    json_row(json, "probe", probe_row(&process->probe));
}

static void write_scope(struct part *part, const struct scope *scope)
{
    struct json *json = &part->json;
    part_begin_row(part, NULL, scope_row(scope));
    json_int(json, "depth", scope->depth);
    json_begin_array(json, "usage");
    for (size_t i = 0; scope->is_selected && i < scope->usage.count; i++) {
        part_begin_row(part, NULL, usage_row(&scope->usage.items[i]));
        part_text(part, "space", scope->usage.items[i].space);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

/* A span is [its scope's place in "scopes", start, length]. */
static void write_scopes(struct part *part, const struct process *process)
{
    struct json *json = &part->json;
    json_begin_array(json, "scopes");
    array_for_each (scope, KEPT(&process->scopes, part))
        write_scope(part, scope);
    json_end_array(json);
    json_begin_array(json, "spans");
    size_t count = process->scope_spans.count;
    for (size_t i = 0; i < count; i += stride_for(count, part->detail)) {
        const struct scope_span *span = &process->scope_spans.items[i];
        if (process_selected_scope(process, span->scope) && (size_t)span->scope <= part->detail)
            json_ints(json, NULL, span->scope - 1, span->start_ns, span->end_ns - span->start_ns);
    }
    json_end_array(json);
}

size_t longest_table(const struct process *process)
{
    return MAX(MAX(MAX(process->scopes.count, process->kernels.count), process->contexts.count),
               MAX(process->errors.count, process->ooms.count));
}

void write_process_part(struct part *part, const struct process *process)
{
    struct json *json = &part->json;
    json_begin_object(json, NULL);
    json_begin_array(json, "command");
    array_for_each (word, &process->command)
        part_text(part, NULL, *word);
    json_end_array(json);
    json_begin_array(json, "notes");
    array_for_each (note, &process->notes)
        part_text(part, NULL, *note);
    if (longest_table(process) > part->detail)
        json_string(json, NULL, "Long tables are cut to keep this page small; --pid gives more.");
    json_end_array(json);
    write_devices(part, process);
    write_ooms(part, process);
    json_rows(json, "errors", error, KEPT(&process->errors, part),
              for_page(part, error_row(error)));
    write_activity(part, process);
    write_scopes(part, process);
    json_end_object(json);
}
