/* The JSON report; docs/json.md describes it. */
#include "report/formats/formats.h"

#include "report/analysis/stack_quality.h"
#include "report/base/message.h"
#include "report/findings/findings.h"
#include "report/formats/json/parts.h"
#include "report/view/standing.h"

#include <unistd.h>

enum { SCHEMA = 1, MANY_SITES = 100000 };

static void write_strings(struct json *json, const char *key, const char *const *items,
                          size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_string(json, NULL, items[i]);
    json_end_array(json);
}

static void write_ranks(struct json *json, const struct run *run)
{
    struct rank_spread spread = run_rank_spread(run);
    if (!spread.ranks)
        return json_null(json, "ranks");
    json_begin_object(json, "ranks");
    json_int(json, "count", spread.ranks);
    json_string(json, "memory", spread.is_of_gpu ? "gpu" : "host");
    json_int(json, "minimum_peak_bytes", spread.minimum_bytes);
    json_int(json, "median_peak_bytes", spread.median_bytes);
    json_int(json, "maximum_peak_bytes", spread.maximum_bytes);
    json_int(json, "largest", spread.largest_rank);
    json_end_object(json);
}

static void write_scope(struct json *json, const struct scope *scope)
{
    json_cells(json, scope_row(scope));
    json_begin_object(json, "usage");
    array_for_each (usage, &scope->usage)
        if (usage->is_selected)
            json_row(json, usage->space, usage_row(usage));
    json_end_object(json);
}

static void write_span(struct json *json, const struct process *process,
                       const struct scope_span *span)
{
    json_string(json, "path", process_scope_path(process, span->scope));
    json_int(json, "thread", span->thread);
    json_int(json, "start_ns", span->start_ns);
    json_int(json, "end_ns", span->end_ns);
}

static void write_caveats(struct json *json, const struct process *process)
{
    write_strings(json, "notes", process->notes.items, process->notes.count);
    json_begin_array(json, "unmeasured_kinds");
    for (int kind = 0; kind < KIND_COUNT; kind++)
        if (process->unmeasured_kinds & 1U << kind)
            json_string(json, NULL, space_kind_name(kind));
    json_end_array(json);
    json_begin_array(json, "stale");
    for (int detail = 0; detail < DETAIL_COUNT; detail++)
        if (process->stale & 1U << detail)
            json_string(json, NULL, detail_name(detail));
    json_end_array(json);
    struct stack_quality quality = process_stack_quality(process);
    json_row(json, "stacks",
             ROW(NUMBER("allocations", quality.allocations),
                 NUMBER("cut", quality.by_end[STACK_CUT]),
                 NUMBER("depth", quality.by_end[STACK_AT_DEPTH]),
                 NUMBER("short", quality.by_end[STACK_SHORT]),
                 NUMBER("overflow", quality.by_end[STACK_OVERFLOW])));
}

static void write_process(struct json *json, const struct process *process,
                          const struct filters *filters)
{
    json_int(json, "pid", process->pid);
    json_int(json, "parent_pid", process->parent_pid);
    json_string(json, "host", process->host);
    json_int(json, "rank", process->rank);
    json_bool(json, "root", process->is_root);
    write_strings(json, "command", process->command.items, process->command.count);
    write_strings(json, "settings", process->settings.items, process->settings.count);
    json_cells(json, process_row(process));
    write_caveats(json, process);
    json_gpu_members(json, process, filters);
    json_resident(json, process);
    json_session(json, process);
    json_objects(json, "scopes", scope, &process->scopes, scope->is_selected,
                 write_scope(json, scope));
    json_objects(json, "scope_spans", span, &process->scope_spans,
                 process_selected_scope(process, span->scope), write_span(json, process, span));
    json_objects(json, "spaces", space, &process->spaces, space->is_selected,
                 json_space(json, space, filters));
}

/* Said before the writing begins, and only to someone who can interrupt it. */
static void hint_at_size(const struct run *run, const struct filters *filters)
{
    if (filters->top || !isatty(STDERR_FILENO))
        return;
    int64_t sites = 0;
    run_for_each_process (process, run)
        array_for_each (space, &process->spaces)
            array_for_each (site, &space->sites)
                sites += space->is_selected && !site->is_ignored;
    if (sites > MANY_SITES)
        complain("%s sites with whole stacks can take gigabytes; --top N or --space writes fewer",
                 count_words(sites).text);
}

void write_json(FILE *out, struct run *run, const struct filters *filters)
{
    hint_at_size(run, filters);
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    json_int(&json, "schema", SCHEMA);
    json_string(&json, "run_id", run->id);
    json_int(&json, "start_unix_ns", run->start_realtime_ns);
    SCOPED struct findings findings = run_findings(run);
    json_rows(&json, "findings", finding, &findings, true, finding_row(finding));
    SCOPED struct gpus gpus = run_gpus(run, true);
    json_rows(&json, "devices", gpu, &gpus, true, gpu_row(gpu));
    json_hosts(&json, run);
    write_ranks(&json, run);
    json_objects(&json, "processes", process, &run->processes, true,
                 write_process(&json, *process, filters));
    write_strings(&json, "warnings", run->warnings.items, run->warnings.count);
    json_end_object(&json);
    json_end_line(&json);
}
