#include "collector/capture/encode.h"

#include "collector/capture/records.h"

enum { EVENTS_PER_CHUNK = 1 << 16 };

bool encode_needs_whole(const struct process_state *state)
{
    const struct event_log *log = &state->core->log;
    return state->scopes->spans.was_thinned || event_log_oldest(log) > log->written;
}

static void put_notes(struct update *update, const struct core *core, size_t count)
{
    for (size_t i = update->is_whole ? 0 : update->notes; i < count; i++)
        UPDATE_PUT(update, NOTE, note, capture_string(core->notes.items[i].text),
                   core->notes.items[i].unmeasured_kinds);
    update->notes = count;
}

static uint64_t first_event_due(const struct event_log *log, const struct update *update)
{
    return update->is_whole ? event_log_oldest(log) : log->written;
}

void encode_state(struct update *update, const struct process_state *state)
{
    const struct core *core = state->core;
    update_begin_chunk(update);
    if (update->is_whole) {
        update_put(update, RECORD_PROCESS, state->process);
        update_put_known_stacks(update);
    }
    put_notes(update, core, core->notes.count);
    put_scopes(update, state->scopes);
    vector_for_each (space, &core->spaces)
        put_space(update, *space);
    put_gpu(update, state->gpu);

    const struct event_log *log = &core->log;
    for (uint64_t number = first_event_due(log, update); number < log->total; number++)
        update_stack(update, event_log_get(log, number)->stack);
    UPDATE_PUT(update, PROGRESS, progress, .time_ns = core->time_ns, .events_logged = log->total);
    update_put(update, RECORD_END, &state->end);
    update_end_chunk(update, CHUNK_STATE);
}

void encode_events(struct update *update, struct event_log *log)
{
    for (uint64_t number = first_event_due(log, update); number < log->total;) {
        update_begin_chunk(update);
        for (int count = 0; count < EVENTS_PER_CHUNK && number < log->total; count++) {
            const struct logged_event *event = event_log_get(log, number++);
            UPDATE_PUT(update, EVENT, event, .is_free = event->is_free, .time_ns = event->time_ns,
                       .thread = event->thread, .space = event->space, .address = event->address,
                       .bytes = event->bytes, .scope = event->scope,
                       .stack = update_stack(update, event->stack), .site = event->site);
        }
        update_end_chunk(update, CHUNK_EVENTS);
    }
    event_log_mark_written(log);
}

static void put_window(struct update *update, struct window *window)
{
    put_space(update, &window->space);
    const struct lifetimes *lifetimes = &window->lifetimes;
    UPDATE_PUT(update, SESSION_SPACE, session_space, window->space.id, window->start_bytes,
               lifetimes->blocks ? (int64_t)lifetimes_mean_ns(lifetimes) : CAPTURE_UNKNOWN,
               lifetimes->short_lived_blocks);
    for (int power = 0; power < SIZE_CLASSES; power++)
        if (window->sizes[power].blocks)
            UPDATE_PUT(update, SESSION_SIZES, session_sizes, power, window->sizes[power].blocks,
                       window->sizes[power].bytes);
    vector_for_each (held, &window->surviving)
        if (held->blocks)
            UPDATE_PUT(update, SESSION_SURVIVORS, session_survivors, held - window->surviving.items,
                       held->bytes, held->blocks);
}

void encode_session(struct session *session, const struct core *core)
{
    struct session_outcome *outcome = &session->outcome;
    const struct session_request *request = &outcome->request;
    uint64_t duration_ns = outcome->report.duration_ns;
    struct update update = {.is_whole = true};
    update_begin_chunk(&update);
    struct capture_process process = *request->process;
    process.start_monotonic_ns += session->start_ns;
    process.start_realtime_ns += session->start_ns;
    update_put(&update, RECORD_PROCESS, &process);
    UPDATE_PUT(&update, SESSION, session, capture_string(request->name), request->is_debugging,
               duration_ns, session->start_ns + duration_ns == session->deadline_ns,
               request->options.short_lived_ns);
    put_notes(&update, core, session->notes);
    vector_for_each (window, &session->windows)
        put_window(&update, *window);
    put_tally(&update, &session->tally);
    UPDATE_PUT(&update, PROGRESS, progress, .time_ns = duration_ns);
    update_end_chunk(&update, CHUNK_STATE);
    vector_move(&outcome->chunks, &update.bytes);
    update_deinit(&update);
}
