/* What the page needs first: the processes and spaces to choose from, and where to open. */
#include "report/formats/html/parts.h"

#include "report/analysis/gpus.h"
#include "report/analysis/leader.h"
#include "report/formats/phrases.h"

static void write_gpus(struct part *part)
{
    struct json *json = &part->json;
    SCOPED struct gpus gpus = run_gpus(part->run, part->filters);
    json_begin_array(json, "gpus");
    array_for_each (gpu, &gpus) {
        json_begin_object(json, NULL);
        part_text(part, "host", gpu->host);
        part_text(part, "name", gpu->name);
        json_int(json, "device", gpu->ordinal);
        json_int(json, "capacity_bytes", gpu->capacity_bytes);
        json_int(json, "processes", (int64_t)gpu->processes);
        json_int(json, "peak_bytes", gpu->peak_bytes);
        json_bool(json, "peak_is_exact", gpu->peak_is_exact);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_space(struct part *part, const struct space *space, int64_t number)
{
    struct json *json = &part->json;
    json_begin_object(json, NULL);
    json_int(json, "part", number);
    json_string(json, "title", space_phrase(space).text);
    part_text(part, "name", space->name);
    json_string(json, "kind", space_kind_name(space->kind));
    json_int(json, "device", space->device);
    part_text(part, "pool", space->pool);
    json_bool(json, "sampled", space->is_sampled);
    json_int(json, "peak_bytes", space_peak(space));
    json_end_object(json);
}

static void write_process(struct part *part, const struct process *process, int64_t *number)
{
    struct json *json = &part->json;
    json_begin_object(json, NULL);
    json_int(json, "part", (*number)++);
    json_string(json, "label", process_label(process));
    json_string(json, "identity", process_phrase(process).text);
    part_text(part, "host", process->host);
    json_string(json, "ending", ending_phrase(process).text);
    json_bool(json, "running", process->ended == ENDED_RUNNING);
    json_int(json, "start_ns", process->start_ns);
    json_int(json, "end_ns", process->last_ns);
    json_begin_array(json, "spaces");
    array_for_each (space, &process->spaces)
        if (space->is_selected)
            write_space(part, space, (*number)++);
    json_end_array(json);
    json_end_object(json);
}

void write_run_part(struct part *part)
{
    struct json *json = &part->json;
    struct run *run = part->run;
    SCOPED struct standing standing = run_standing(run);
    int64_t number = 1, leader = number;
    json_begin_object(json, NULL);
    part_text(part, "id", run->id);
    json_string(json, "version", GPUMEMTRACE_VERSION);
    json_int(json, "start_unix_ms", run->start_realtime_ns / 1000000);
    json_string(
        json, "at",
        moment_name(part->filters->has_since ? filters_until(part->filters) : part->filters->at));
    json_bool(json, "ignores", part->filters->ignored.count);
    write_gpus(part);
    json_begin_array(json, "processes");
    run_for_each_process (process, run) {
        leader = process == standing.major.items[0] ? number : leader;
        write_process(part, process, &number);
    }
    json_end_array(json);
    json_int(json, "leader", leader);
    json_begin_array(json, "warnings");
    array_for_each (warning, &run->warnings)
        part_text(part, NULL, *warning);
    json_end_array(json);
    json_end_object(json);
}
