#include "collector/capture/writer.h"

#include "collector/capture/encode.h"
#include "collector/inlet/inlet.h"

#include <errno.h>

/* The capture is rewritten when replaced records outweigh the rest by this much. */
enum { GROWTH_FACTOR = 2, GROWTH_SLACK_BYTES = 256 << 10 };
/* A buffer above this size is given back after use. */
enum { KEPT_BUFFER_BYTES = 1 << 20 };
enum { HELD_EVENT_PATIENCE_NS = 1000 * 1000 * 1000 };

struct pass {
    struct writer *writer;
    bool always, is_encoded, log_is_bounded;
    size_t state_length;
};

void writer_init(struct writer *writer, const struct capture_process *process, const char *stem)
{
    *writer = (struct writer){
        .process = process,
        .stem = stem,
        .end = {ENDED_RUNNING, CAPTURE_UNKNOWN, CAPTURE_UNKNOWN, false},
    };
}

void writer_deinit(struct writer *writer)
{
    update_deinit(&writer->update);
}

void writer_start_again(struct writer *writer)
{
    writer->file.path[0] = 0;
}

static bool needs_whole(const struct writer *writer, const struct collector *collector)
{
    if (!writer->file.path[0] || writer->is_behind)
        return true;
    return writer->file.length > GROWTH_FACTOR * writer->useful_length + GROWTH_SLACK_BYTES ||
           encode_needs_whole(collector);
}

static void encode(struct collector *collector, void *argument)
{
    struct pass *pass = argument;
    struct writer *writer = pass->writer;
    bool is_due = collector->time_ns - writer->time_ns >= CAPTURE_HEARTBEAT_SECONDS * 750000000ull;
    /* After an error only heartbeats try again, since each try encodes everything. */
    bool has_news = inlet_progress() != writer->progress && !writer->is_behind;
    bool is_ending = writer->end.ended != ENDED_RUNNING;
    has_news |= collector_catch_up(collector, is_ending ? 0 : HELD_EVENT_PATIENCE_NS);
    if (!pass->always && !is_due && !has_news)
        return;
    writer->progress = inlet_progress();
    writer->time_ns = collector->time_ns;

    struct update *update = &writer->update;
    update_begin(update, needs_whole(writer, collector));
    update_begin_chunk(update);
    if (update->is_whole)
        update_put(update, RECORD_PROCESS, writer->process);
    encode_state(collector, update);
    update_put(update, RECORD_END, &writer->end);
    update_end_chunk(update, CHUNK_STATE);
    pass->state_length = update->bytes.count;
    encode_events(collector, update);
    pass->log_is_bounded = collector->log.is_bounded;
    pass->is_encoded = true;
}

static int write_encoded(struct writer *writer, const struct pass *pass)
{
    struct span all = {writer->update.bytes.items, writer->update.bytes.count};
    struct span state = {all.bytes, pass->state_length};
    struct span events = {all.bytes + state.length, all.length - state.length};
    if (!writer->update.is_whole) {
        writer->useful_length += pass->log_is_bounded ? 0 : events.length;
        return capture_file_append(&writer->file, all);
    }
    /* After a lost update the old events no longer lead up to the new ones. */
    bool keep_events = !pass->log_is_bounded && !writer->is_behind;
    int error = writer->file.path[0]
                    ? capture_file_replace(&writer->file, state, keep_events, events)
                    : capture_file_create(&writer->file, writer->stem, all);
    writer->useful_length = writer->file.length;
    return error;
}

/* Says, in a few bytes and with no allocation, that the figures stop before the program did. */
static int append_failure(struct writer *writer, const char *why)
{
    uint8_t chunk[512], *payload = chunk + sizeof(struct chunk_header), *end = payload;
    struct capture_progress progress = {writer->time_ns, CAPTURE_UNKNOWN, true};
    end = capture_encode(RECORD_PROGRESS, &progress, end);
    end = capture_encode(RECORD_END, &writer->end, end);
    if (why)
        end = capture_encode(RECORD_NOTE, &(struct capture_note){capture_string(why), 0}, end);
    chunk_seal(chunk, CHUNK_STATE, end - payload);
    return capture_file_append(&writer->file, (struct span){chunk, end - chunk});
}

int writer_update(struct writer *writer, bool always)
{
    struct pass pass = {.writer = writer, .always = always};
    if (!inlet_drain(encode, &pass)) {
        if (always || !writer->has_given_up)
            append_failure(writer, writer->has_given_up ? NULL : "The profiler ran out of memory.");
        writer->has_given_up = true;
        return -ENOMEM;
    }
    if (!pass.is_encoded)
        return 0;

    int error = write_encoded(writer, &pass);
    if (error && (always || !writer->is_behind))
        append_failure(writer, writer->is_behind ? NULL : "The capture could not be written.");
    writer->is_behind = error != 0;
    if (writer->update.bytes.capacity > KEPT_BUFFER_BYTES)
        vector_deinit(&writer->update.bytes);
    return error;
}
