/* The member that a session's file adds to its process. */
#include "report/formats/json/parts.h"

static void write_space(struct json *json, const struct space *space,
                        const struct session_space *figures)
{
    json_cells(json, space_name_row(space));
    json_int(json, "start_bytes", figures->start_bytes);
    json_int(json, "mean_lifetime_ns", figures->mean_lifetime_ns);
    json_int(json, "short_lived_blocks", figures->short_lived_blocks);
    json_begin_array(json, "sizes");
    for (size_t power = 0; power < COUNT_OF(figures->sizes); power++)
        if (figures->sizes[power].blocks)
            json_row(json, NULL,
                     ROW(UNSIGNED("min_bytes", power ? (uint64_t)1 << power : 0),
                         NUMBER("allocations", figures->sizes[power].blocks),
                         NUMBER("total_bytes", figures->sizes[power].bytes)));
    json_end_array(json);
    const struct site *sites = space->sites.items;
    json_rows(json, "still_live", left, &figures->survivors, !sites[left->site].is_ignored,
              ROW(NUMBER("bytes", left->held.bytes), NUMBER("blocks", left->held.blocks),
                  STACK("stack", sites[left->site].stack)));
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
    const struct space *spaces = process->spaces.items;
    json_objects(json, "spaces", figures, &session->spaces, spaces[figures->space].is_selected,
                 write_space(json, &spaces[figures->space], figures));
    json_end_object(json);
}
