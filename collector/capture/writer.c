#include "collector/capture/writer.h"

#include "collector/inlet/inlet.h"

#include <errno.h>

/* The capture is rewritten when replaced records outweigh the rest by this much. */
enum { GROWTH_FACTOR = 2, GROWTH_SLACK_BYTES = 256 << 10 };
/* A buffer above this size is given back after use. */
enum { KEPT_BUFFER_BYTES = 1 << 20 };

/* After an error only heartbeats try again, since each try encodes everything. */
bool writer_is_due(const struct writer *writer, bool has_news)
{
    uint64_t age_ns = writer->state.core->time_ns - writer->time_ns;
    return age_ns >= CAPTURE_HEARTBEAT_SECONDS * 750000000ull || (has_news && !writer->is_behind);
}

static bool needs_whole(const struct writer *writer)
{
    if (!writer->file.path[0] || writer->is_behind)
        return true;
    return writer->file.length > GROWTH_FACTOR * writer->useful_length + GROWTH_SLACK_BYTES ||
           encode_needs_whole(&writer->state);
}

void writer_encode(struct writer *writer)
{
    writer->time_ns = writer->state.core->time_ns;
    update_begin(&writer->update, needs_whole(writer));
    encode_state(&writer->update, &writer->state);
    writer->state_length = writer->update.bytes.count;
    encode_events(&writer->update, &writer->state.core->log);
}

static int write_encoded(struct writer *writer)
{
    bool log_is_bounded = writer->state.core->log.is_bounded;
    struct span all = {writer->update.bytes.items, writer->update.bytes.count};
    struct span state = {all.bytes, writer->state_length};
    struct span events = {all.bytes + state.length, all.length - state.length};
    if (!writer->update.is_whole) {
        writer->useful_length += log_is_bounded ? 0 : events.length;
        return capture_file_append(&writer->file, all);
    }
    /* After a lost update the old events no longer lead up to the new ones. */
    bool keep_events = !log_is_bounded && !writer->is_behind;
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
    end = capture_encode(RECORD_END, &writer->state.end, end);
    if (why)
        end = capture_encode(RECORD_NOTE, &(struct capture_note){capture_string(why), 0}, end);
    chunk_seal(chunk, CHUNK_STATE, end - payload);
    return capture_file_append(&writer->file, (struct span){chunk, end - chunk});
}

int writer_give_up(struct writer *writer, bool always)
{
    if (always || !writer->has_given_up)
        append_failure(writer, writer->has_given_up ? NULL : inlet_failure_words());
    writer->has_given_up = true;
    return -ENOMEM;
}

int writer_write(struct writer *writer, bool always)
{
    int error = write_encoded(writer);
    if (error && (always || !writer->is_behind))
        append_failure(writer, writer->is_behind ? NULL : "The capture could not be written.");
    writer->is_behind = error != 0;
    if (writer->update.bytes.capacity > KEPT_BUFFER_BYTES)
        vector_deinit(&writer->update.bytes);
    return error;
}
