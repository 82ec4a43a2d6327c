#include "collector/capture/encode.h"

static void put_notes(struct update *update, const struct core *core, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        UPDATE_PUT(update, NOTE, note, capture_string(core->notes.items[i].text),
                   core->notes.items[i].unmeasured_kinds);
}

static void put_cells(struct update *update, const struct core *core, size_t first)
{
    for (size_t i = first; i < core->cells.count; i++)
        update_put(update, RECORD_CELL, &core->cells.items[i]);
}

static void put_features(struct update *update, const struct process_state *state,
                         struct written *written)
{
    update->payer = PAYER_NOBODY;
    put_notes(update, state->core, written->notes, state->core->notes.count);
    written->notes = state->core->notes.count;
    put_cells(update, state->core, written->cells);
    written->cells = state->core->cells.count;
    put_scopes(update, state->scopes, written);
    put_gpu(update, state->gpu, written);
    put_pools(update, state->pools);
    put_tensors(update, state->tensors, state->searches, written);
    if (state->end.ended != ENDED_RUNNING)
        put_layout(update, state->pools);
    put_resident(update, state->resident);
}

static void end_state(struct update *update, const struct process_state *state,
                      const struct capture_progress *progress)
{
    update->payer = PAYER_TOTALS;
    update_put(update, RECORD_PROGRESS, progress);
    update_put(update, RECORD_END, &state->end);
    update_end_chunk(update, CHUNK_STATE);
}

struct capture_progress encode_state(struct update *update, const struct process_state *state,
                                     struct written *written)
{
    const struct core *core = state->core;
    update_begin_chunk(update);
    put_features(update, state, written);
    put_spaces(update, core, written);
    bool lacks_events = written->log.has_gap || written->log.next < core->log.total;
    struct capture_progress progress = {
        .time_ns = core->time_ns,
        .events_logged = core->log.total,
        .log = written->log.number,
        .stale = update->waiting | lacks_events << DETAIL_EVENTS,
    };
    end_state(update, state, &progress);
    return progress;
}

void encode_rest(struct update *update, const struct process_state *state, struct written *written,
                 const struct capture_progress *progress)
{
    update_begin_chunk(update);
    put_features(update, state, &(struct written){0});
    copy_spaces(update, state->core, written, SIZE_MAX);
    put_timelines(update, state->core);
    end_state(update, state, progress);
}

static void put_window(struct update *update, struct window *window)
{
    put_window_space(update, &window->space);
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
    struct stack_numbers stacks = {0};
    struct update figures = {.stacks = &stacks}, file = {.stacks = &stacks};
    UPDATE_PUT(&figures, SESSION, session, capture_string(request->name), request->is_debugging,
               duration_ns, session->start_ns + duration_ns == session->deadline_ns,
               request->options.short_lived_ns);
    put_notes(&figures, core, 0, session->notes);
    put_cells(&figures, core, 0);
    vector_for_each (window, &session->windows)
        put_window(&figures, *window);
    put_tally(&figures, &session->tally);
    UPDATE_PUT(&figures, PROGRESS, progress, .time_ns = duration_ns);

    struct capture_process process = *request->process;
    process.start_monotonic_ns += session->start_ns;
    process.start_realtime_ns += session->start_ns;
    update_begin_chunk(&file);
    update_put(&file, RECORD_PROCESS, &process);
    put_stacks(&file, &(struct stack_counts){0}, SIZE_MAX);
    (void)vector_reserve(&file.bytes, file.bytes.count + figures.bytes.count);
    memcpy(file.bytes.items + file.bytes.count, figures.bytes.items, figures.bytes.count);
    file.bytes.count += figures.bytes.count;
    update_end_chunk(&file, CHUNK_STATE);
    vector_move(&outcome->chunks, &file.bytes);
    vector_deinit(&figures.bytes);
    stack_numbers_deinit(&stacks);
}
