/* What the page needs first: the processes and spaces to choose from, and where to open. */
#include "report/formats/html/parts.h"

#include "report/view/spaces.h"
#include "report/view/standing.h"

static void write_gpus(struct part *part)
{
    struct json *json = &part->json;
    SCOPED struct gpus gpus = run_gpus(part->run, true);
    json_begin_array(json, "gpus");
    array_for_each (gpu, &gpus) {
        part_begin_row(part, NULL, gpu_row(gpu));
        json_int(json, "device", gpu->ordinal);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_space(struct part *part, const struct space *space, int64_t first_number,
                        bool leads)
{
    struct json *json = &part->json;
    int64_t number = first_number;
    for (const struct space *earlier = space->process->spaces.items; earlier < space; earlier++)
        number += earlier->is_selected;
    part_begin_row(part, NULL, space_name_row(space));
    json_cells(json, for_page(part, space_row(space)));
    json_int(json, "part", number);
    json_string(json, "title", space_phrase(space).text);
    part_text(part, "name", space->name);
    json_bool(json, "leads", leads);
    json_end_object(json);
}

static void write_process(struct part *part, const struct process *process, int64_t *number,
                          bool leads)
{
    struct json *json = &part->json;
    part_begin_row(part, NULL, process_row(process));
    json_int(json, "part", (*number)++);
    json_string(json, "label", process_label(process));
    json_string(json, "identity", process_phrase(process).text);
    part_text(part, "host", process->host);
    json_string(json, "ending", ending_phrase(process).text);
    json_bool(json, "leads", leads);
    SCOPED struct space_menu menu = process_space_menu(process, true);
    const struct space *leading = menu_leading_space(&menu, true);
    json_begin_array(json, "spaces");
    array_for_each (space, &menu)
        write_space(part, *space, *number, *space == leading);
    json_end_array(json);
    json_end_object(json);
    *number += (int64_t)menu.count;
}

void write_run_part(struct part *part)
{
    struct json *json = &part->json;
    struct run *run = part->run;
    SCOPED struct standing standing = run_standing(run);
    int64_t number = 1;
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
    run_for_each_process (process, run)
        write_process(part, process, &number, process == standing.major.items[0]);
    json_end_array(json);
    json_begin_array(json, "warnings");
    array_for_each (warning, &run->warnings)
        part_text(part, NULL, *warning);
    json_end_array(json);
    json_end_object(json);
}
