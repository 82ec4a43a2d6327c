/* The session records of common/capture/scope_records.h. */
#include "report/model/reader.h"

void read_session(struct reader *reader, const struct capture_session *record)
{
    struct process *process = reader->process;
    if (process->session)
        return reader_fault(reader, "is corrupt: it holds two sessions");
    process->session = arena_allocate(&reader->run->arena, sizeof *process->session);
    *process->session = (struct session_file){
        .name = reader_text(reader, record->name),
        .is_debugging = record->is_debugging > 0,
        .reached_time_limit = record->reached_time_limit > 0,
        .duration_ns = reader_figure(reader, record->duration_ns, "time"),
        .short_lived_ns = record->short_lived_ns,
    };
    /* The window is whole, and the process was running at its end. */
    reader->has_end = process->is_complete = true;
}

void read_session_space(struct reader *reader, const struct capture_session_space *record)
{
    struct session_file *session = reader->process->session;
    if (!session || !process_space(reader->process, record->space))
        reader_fault(reader, "is corrupt: a session's figures name no space");
    else if (reader_has_room(reader, session->spaces.count, MAX_SPACES, "spaces"))
        array_push(&session->spaces,
                   {.space = record->space,
                    .start_bytes = reader_figure(reader, record->start_bytes, "size"),
                    .mean_lifetime_ns = record->mean_lifetime_ns,
                    .short_lived_blocks = record->short_lived_blocks});
}

static struct session_space *latest_space(struct reader *reader)
{
    const struct session_file *session = reader->process->session;
    if (session && session->spaces.count)
        return &array_last(&session->spaces);
    reader_fault(reader, "is corrupt: a session's figures follow no space");
    return NULL;
}

static struct holding read_amount(struct reader *reader, int64_t bytes, int64_t blocks)
{
    return (struct holding){reader_figure(reader, bytes, "size"),
                            reader_figure(reader, blocks, "count")};
}

void read_session_sizes(struct reader *reader, const struct capture_session_sizes *record)
{
    struct session_space *space = latest_space(reader);
    if (space)
        space->sizes[reader_range(reader, record->power, 0, COUNT_OF(space->sizes) - 1, "size")] =
            read_amount(reader, record->bytes, record->allocations);
}

void read_session_survivors(struct reader *reader, const struct capture_session_survivors *record)
{
    struct session_space *space = latest_space(reader);
    if (!space)
        return;
    const struct space *owner = process_space(reader->process, space->space);
    int64_t previous = space->survivors.count ? array_last(&space->survivors).site + 1 : 0;
    /* In rising order, and no more than the site holds, so that sums are as safe as the sites'. */
    int64_t site =
        reader_range(reader, record->site, previous, (int64_t)owner->sites.count - 1, "site");
    if (*reader->fault)
        return;
    int64_t bytes =
        reader_range(reader, record->bytes, 0, owner->sites.items[site].live.bytes, "size");
    array_push(&space->survivors,
               {site, {bytes, reader_range(reader, record->blocks, 0, UINT32_MAX, "count")}});
}
