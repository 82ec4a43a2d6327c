/* The member that a session's file adds to its process. */
#include "report/formats/json/parts.h"

#include "report/model/session.h"

static void write_sizes(struct json *json, const struct session_space *figures)
{
    json_begin_array(json, "sizes");
    for (size_t power = 0; power < COUNT_OF(figures->sizes); power++) {
        if (!figures->sizes[power].blocks)
            continue;
        json_begin_object(json, NULL);
        json_unsigned(json, "min_bytes", power ? (uint64_t)1 << power : 0);
        json_int(json, "allocations", figures->sizes[power].blocks);
        json_int(json, "total_bytes", figures->sizes[power].bytes);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_survivors(struct json *json, const struct space *space,
                            const struct session_space *figures)
{
    json_begin_array(json, "still_live");
    array_for_each (survivors, &figures->survivors) {
        const struct site *site = &space->sites.items[survivors->site];
        if (site->is_ignored)
            continue;
        json_begin_object(json, NULL);
        json_int(json, "bytes", survivors->held.bytes);
        json_int(json, "blocks", survivors->held.blocks);
        json_cell(json, STACK("stack", site->stack));
        json_end_object(json);
    }
    json_end_array(json);
}

void json_session(struct json *json, const struct process *process)
{
    const struct session_file *session = process->session;
    if (!session)
        return;
    json_begin_object(json, "session");
    json_string(json, "name", session->name);
    json_bool(json, "debugging", session->is_debugging);
    json_int(json, "duration_ns", session->duration_ns);
    json_bool(json, "reached_time_limit", session->reached_time_limit);
    json_int(json, "short_lived_ns", session->short_lived_ns);
    json_begin_array(json, "spaces");
    array_for_each (figures, &session->spaces) {
        const struct space *space = process_space(process, figures->space);
        if (!space->is_selected)
            continue;
        json_begin_object(json, NULL);
        json_cells(json, space_name_row(space));
        json_int(json, "start_bytes", figures->start_bytes);
        json_int(json, "mean_lifetime_ns", figures->mean_lifetime_ns);
        json_int(json, "short_lived_blocks", figures->short_lived_blocks);
        write_sizes(json, figures);
        write_survivors(json, space, figures);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}
