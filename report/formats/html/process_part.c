/* What the page shows of a process apart from its spaces. */
#include "report/formats/html/parts.h"

#include "report/view/devices.h"
#include "report/view/holders.h"
#include "report/view/remarks.h"

#include <sys/param.h>

/* The first items of an array, as many as the detail allows. */
#define KEPT(array, part) \
    (&(typeof(*(array))){.items = (array)->items, .count = MIN((array)->count, (part)->detail)})

static void write_remarks(struct part *part, struct subject subject)
{
    SCOPED struct remarks remarks = subject_remarks(subject);
    part_rows(part, "remarks", remark, &remarks, true, ROW(TEXT("text", remark->text)));
}

static void write_breakdown(struct part *part, const struct process *process, int device,
                            struct moment moment)
{
    struct json *json = &part->json;
    SCOPED struct breakdown breakdown = device_breakdown(process, device, moment);
    if (breakdown.held_bytes == UNKNOWN)
        return;
    json_begin_object(json, moment_name(moment));
    part_row(part, breakdown_row(&breakdown));
    json_int(json, "time_ns", breakdown.time_ns);
    part_rows(part, "shares", share, &breakdown.shares, share_is_shown(share), share_row(share),
              FLAG("held", share->is_held));
    write_remarks(part,
                  (struct subject){ABOUT_BREAKDOWN, .process = process, .breakdown = &breakdown});
    json_end_object(json);
}

static void write_device(struct part *part, const struct process *process,
                         const struct device *device)
{
    part_row(part, device_row(device));
    part_row(part, device_use_row(device));
    write_remarks(part, (struct subject){ABOUT_DEVICE, .process = process, .device = device});
    json_begin_object(&part->json, "breakdowns");
    for (enum moment_kind kind = 0; kind < MOMENT_TIME; kind++)
        write_breakdown(part, process, device->ordinal, (struct moment){.kind = kind});
    json_end_object(&part->json);
}

static void write_ooms(struct part *part, const struct process *process)
{
    const struct oom *fatal = process_fatal_oom(process);
    part_rows(part, "ooms", oom, &process->ooms,
              oom->is_selected &&
                  (oom == fatal || (size_t)(oom - process->ooms.items) < part->detail),
              oom_row(process, oom), FLAG("fatal", oom == fatal));
    if (fatal && fatal->is_selected)
        part_rows(part, "largest_blocks", block, &fatal->largest_blocks, true,
                  oom_block_row(process, fatal, block));
}

static void write_holders(struct part *part, const struct process *process)
{
    const struct holder_search *search = process_telling_search(process);
    if (!search || !search->bytes)
        return;
    json_begin_object(&part->json, "holders");
    part_row(part, ROW(NUMBER("bytes", search->bytes), TEXT("remark", search_remark(search)),
                       TEXT("moment", search_moment_phrase(search).text)));
    part_rows(part, "rows", holder, KEPT(&search->holders, part), true, holder_row(search, holder),
              TEXT("text", holder_phrase(holder).text));
    json_end_object(&part->json);
}

static void write_scope(struct part *part, const struct scope *scope)
{
    part_row(part, scope_row(scope));
    json_int(&part->json, "depth", scope->depth);
    part_rows(part, "usage", usage, &scope->usage, scope->is_selected, usage_row(usage),
              TEXT("space", usage->space));
}

/* A span is [its scope's place in "scopes", start, length]. */
static void write_spans(struct part *part, const struct process *process)
{
    struct json *json = &part->json;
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
    json_begin_array(json, "command");
    array_for_each (word, &process->command)
        part_text(part, NULL, *word);
    json_end_array(json);
    json_begin_array(json, "notes");
    SCOPED struct remarks remarks =
        subject_remarks((struct subject){ABOUT_PROCESS, .process = process});
    array_for_each (remark, &remarks)
        part_text(part, NULL, remark->text);
    array_for_each (note, &process->notes)
        part_text(part, NULL, *note);
    if (longest_table(process) > part->detail)
        json_string(json, NULL, "Long tables are cut to keep this page small; --pid gives more.");
    json_end_array(json);
    json_objects(json, "devices", device, &process->devices, true,
                 write_device(part, process, device));
    part_rows(part, "contexts", context, KEPT(&process->contexts, part), true, context_row(context),
              DEVICE(context->device));
    write_resident(part, &process->resident);
    write_ooms(part, process);
    write_holders(part, process);
    part_rows(part, "errors", error, KEPT(&process->errors, part), true, error_row(error));
    part_rows(part, "kernels", kernel, KEPT(&process->kernels, part), true,
              kernel_row(part->run, kernel));
    json_transfers(json, process);
    json_row(json, "probe", probe_row(&process->probe));
    json_objects(json, "scopes", scope, KEPT(&process->scopes, part), true,
                 write_scope(part, scope));
    write_spans(part, process);
}
