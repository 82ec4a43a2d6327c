/* Adds what is new to the end of the capture. */
#include "collector/capture/steps.h"

#include <errno.h>
#include <sys/param.h>

enum { STEP_EVENTS = 1 << 16 };
/* A backlog of events may delay the state this long, and take up this much of a tick. */
enum { STATE_DELAY_NS = 50000000, LONGEST_APPEND_NS = 110000000 };
/* A buffer above this size is given back after use. */
enum { KEPT_BUFFER_BYTES = 4 << 20 };

int append_update(struct capture_file *file, const struct update *update)
{
    struct span chunks = {update->bytes.items, update->bytes.count};
    return update->is_too_large ? -EFBIG : capture_file_append(file, chunks);
}

struct span first_chunk(struct writer *writer)
{
    struct update *chunk = &writer->scratch;
    update_begin(chunk, EXTENT_WHOLE);
    if (!update_begin_chunk(chunk) || !update_put(chunk, RECORD_PROCESS, writer->state.process) ||
        !UPDATE_PUT(chunk, END, end, ENDED_RUNNING, CAPTURE_UNKNOWN, CAPTURE_UNKNOWN,
                    .is_complete = false))
        return (struct span){0};
    update_end_chunk(chunk, CHUNK_STATE);
    return (struct span){chunk->bytes.items, chunk->bytes.count};
}

/* Stacks never change, so they are encoded without the drain lock. */
int append_stacks(struct writer *writer, struct capture_file *file, struct stack_counts *had,
                  bool all)
{
    struct update *chunk = &writer->scratch;
    for (bool goes_on = true; goes_on && stacks_are_missing(chunk->stacks, *had); goes_on = all) {
        struct stack_counts counts = *had;
        update_begin(chunk, EXTENT_WHOLE);
        if (!update_begin_chunk(chunk) || !put_stacks(chunk, &counts, STEP_BYTES))
            return -ENOBUFS;
        update_end_chunk(chunk, CHUNK_STATE);
        int error = append_update(file, chunk);
        if (error)
            return error;
        *had = counts;
    }
    return 0;
}

/* Every detail is written when that is asked for, as at an out-of-memory, and when the process has
 * gone quiet. But a program can do either at every step, so there is an allowance for this too. */
static enum extent choose_extent(const struct writer *writer)
{
    enum { NS_PER_BYTE = 200000, FORCED_BURST_BYTES = 8 << 20 };
    if (writer->state.end.ended != ENDED_RUNNING)
        return EXTENT_LAST;
    uint64_t earned = writer->state.core->time_ns / NS_PER_BYTE;
    bool is_full = writer->is_forced ? writer->full_update_bytes <= earned + FORCED_BURST_BYTES
                                     : writer->full_update_bytes <= earned && !writer->has_news;
    return is_full ? EXTENT_FULL : EXTENT_ROUTINE;
}

void encode_news(struct writer *writer)
{
    struct update *update = &writer->update;
    const struct process_state *state = &writer->state;
    struct event_log *log = &state->core->log;
    allowance_refill(&update->allowance, state->core->time_ns);
    update_begin(update, choose_extent(writer));

    /* A step outdoes what came in since the last one, or a backlog would never shrink. */
    uint64_t step =
        STEP_EVENTS + (writer->events_left ? 2 * (log->total - writer->events_seen) : 0);
    uint64_t most = MIN(writer->event_room, writer->is_forced ? UINT64_MAX : step);
    writer->events_left = put_events(update, log, &writer->written.log, most);
    writer->events_seen = log->total;
    writer->events_length = update->bytes.count;
    if (writer->events_left && writer->may_put_off_state && most < writer->event_room)
        return;
    writer->encoded = encode_state(update, state, &writer->written);
    writer->listed = state->gpu->ooms.count + state->gpu->devices.contexts_made;
    writer->has_news = false;
    if (update->extent == EXTENT_FULL)
        writer->full_update_bytes += update->bytes.count - update->lasting_bytes;
}

static void encode_if_due(struct writer *writer)
{
    uint64_t age_ns = writer->state.core->time_ns - writer->encoded.time_ns;
    bool has_events = writer->events_left && writer->event_room;
    if (writer->is_forced || writer->has_news || has_events || writer->update.waiting ||
        age_ns >= CAPTURE_HEARTBEAT_SECONDS * 750000000ull)
        encode_news(writer);
}

void finish_news(struct writer *writer)
{
    writer->saved = writer->encoded;
    writer->update.bytes.count = writer->events_length = 0;
    if (writer->update.bytes.capacity > KEPT_BUFFER_BYTES && !writer->events_left)
        vector_deinit(&writer->update.bytes);
}

static int write_news(struct writer *writer)
{
    if (!writer->update.bytes.count)
        return 0;
    uint64_t length = writer->file.length;
    int error = append_stacks(writer, &writer->file, &writer->stacks, true);
    writer->useful_length += writer->file.length - length;
    error = error ?: append_update(&writer->file, &writer->update);
    if (error)
        return error;
    writer->useful_length += writer->update.lasting_bytes;
    finish_news(writer);
    return 0;
}

/* The log stops short of filling the disk, which the figures and the program need more. */
static uint64_t event_room(const struct writer *writer)
{
    if (writer->state.core->log.keeps_recent && !writer->is_forced)
        return UINT64_MAX;
    return capture_file_room(&writer->file) / LARGEST_EVENT_BYTES;
}

int append_news(struct writer *writer)
{
    uint64_t start_ns = writer_clock_ns(), state_ns = start_ns, now_ns = start_ns;
    int error = write_news(writer);
    while (!error) {
        bool is_last = now_ns - start_ns >= LONGEST_APPEND_NS;
        writer->may_put_off_state = !is_last && now_ns - state_ns < STATE_DELAY_NS;
        if (!writer->may_put_off_state)
            state_ns = now_ns;
        writer->event_room = event_room(writer);
        error = writer->drain(encode_if_due, writer) ? write_news(writer) : -ENOMEM;
        if (is_last || !writer->events_left || !writer->event_room)
            break;
        now_ns = writer_clock_ns();
    }
    return error;
}
