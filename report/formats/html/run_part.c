/* What the page needs first: the processes and spaces to choose from, and where to open. */
#include "report/formats/html/parts.h"

#include "report/findings/findings.h"
#include "report/view/spaces.h"
#include "report/view/standing.h"

static void write_space(struct part *part, const struct space *space, int64_t first_number,
                        bool leads)
{
    int64_t number = first_number;
    for (const struct space *earlier = space->process->spaces.items; earlier < space; earlier++)
        number += earlier->is_selected;
    part_row(part, space_name_row(space));
    part_row(part, space_row(space));
    json_int(&part->json, "part", number);
    json_string(&part->json, "title", space_phrase(space).text);
    part_text(part, "name", space->name);
    json_bool(&part->json, "leads", leads);
    json_bool(&part->json, "may_be_stale", process_may_be_stale(space->process));
}

static void write_process(struct part *part, const struct process *process, int64_t *number,
                          bool leads)
{
    struct json *json = &part->json;
    part_row(part, process_row(process));
    json_int(json, "part", (*number)++);
    json_string(json, "label", process_label(process));
    json_string(json, "identity", process_phrase(process).text);
    part_text(part, "host", process->host);
    json_string(json, "ending", ending_phrase(process).text);
    json_bool(json, "leads", leads);
    json_int(json, "resident_peak_bytes", process->resident.peak.bytes ?: UNKNOWN);
    SCOPED struct space_menu menu = process_space_menu(process, true);
    const struct space *leading = process_leading_space(process);
    json_objects(json, "spaces", space, &menu, true,
                 write_space(part, *space, *number, *space == leading));
    *number += (int64_t)menu.count;
}

static void write_finding(struct part *part, const struct finding *finding)
{
    part_row(part, ROW(TEXT("heading", finding_heading(finding)),
                       TEXT("evidence", finding->evidence), TEXT("next_step", finding->next_step),
                       FLAG("grave", finding->is_cause || finding->kind <= FINDING_LEAK)));
    json_begin_array(&part->json, "lines");
    for (size_t i = 0; i < finding->line_count; i++) {
        json_begin_array(&part->json, NULL);
        part_text(part, NULL, finding->lines[i].lead);
        part_text(part, NULL, finding->lines[i].summary);
        json_end_array(&part->json);
    }
    json_end_array(&part->json);
}

void write_run_part(struct part *part)
{
    struct json *json = &part->json;
    struct run *run = part->run;
    const struct filters *filters = part->filters;
    SCOPED struct standing standing = run_standing(run);
    int64_t number = 1;
    part_text(part, "id", run->id);
    json_string(json, "version", GPUMEMTRACE_VERSION);
    json_int(json, "start_unix_ms", run->start_realtime_ns / 1000000);
    json_string(json, "at", moment_name(filters->has_since ? filters_until(filters) : filters->at));
    json_bool(json, "ignores", filters->ignored.count);
    SCOPED struct findings findings = run_findings(run);
    json_objects(json, "findings", finding, &findings,
                 !finding->is_repeat && (size_t)(finding - findings.items) < part->detail,
                 write_finding(part, finding));
    SCOPED struct gpus gpus = run_gpus(run, true);
    part_rows(part, "gpus", gpu, &gpus, true, gpu_row(gpu), DEVICE(gpu->ordinal));
    write_hosts(part);
    json_objects(json, "processes", process, &run->processes, true,
                 write_process(part, *process, &number, *process == standing.major.items[0]));
    json_begin_array(json, "warnings");
    array_for_each (warning, &run->warnings)
        part_text(part, NULL, *warning);
    json_end_array(json);
}
