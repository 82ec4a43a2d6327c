/* Decides when to append, when to rewrite, and what to do when either fails. */
#include "collector/capture/steps.h"
#include "collector/inlet/inlet.h"
#include "common/capture/limits.h"

#include <errno.h>

/* The capture is rewritten when replaced records outweigh the rest by this much. */
enum { GROWTH_FACTOR = 2, GROWTH_SLACK_BYTES = 3 << 20 };
/* After this many failures in a row, the tries are spaced out, and they include a rewrite. */
enum { QUICK_TRIES = 16, RETRY_NS = CAPTURE_HEARTBEAT_SECONDS * 750000000 };
static const uint64_t REWRITE_RETRY_NS = 30000000000;

void writer_init(struct writer *writer)
{
    allowance_init(&writer->update.allowance);
    writer->update.stacks = writer->scratch.stacks = writer->rewrite.figures.stacks =
        &writer->stack_numbers;
}

void writer_move(struct writer *writer, const char *stem)
{
    rewrite_end(writer);
    writer->stem = stem;
    if (!writer->file.path[0])
        return;
    writer->file.path[0] = 0;
    writer->needs_rewrite = true;
    writer->useful_length = writer->update.bytes.count = writer->events_length = 0;
    writer->written.log.has_gap = writer->written.log.next > 0;
    if (writer->state.core->log.keeps_recent)
        writer->written.log = (struct written_log){0};
}

static int create(struct writer *writer)
{
    struct span chunk = first_chunk(writer);
    return chunk.length ? capture_file_create(&writer->file, writer->stem, chunk) : -ENOBUFS;
}

/* The file also keeps the contexts and out-of-memory events that the collector has let go. */
static bool is_bloated(const struct writer *writer)
{
    return writer->file.length > GROWTH_FACTOR * writer->useful_length + GROWTH_SLACK_BYTES ||
           writer->listed - writer->listed_at_rewrite > MAX_ITEMS / 2;
}

/* A failure here loses nothing. */
static void compact(struct writer *writer)
{
    uint64_t now_ns = writer_clock_ns();
    if (!writer->rewrite.is_running && (!is_bloated(writer) || now_ns < writer->next_rewrite_ns))
        return;
    int error = rewrite_continue(writer, false);
    if (error && error != -EINPROGRESS)
        writer->next_rewrite_ns = now_ns + REWRITE_RETRY_NS;
}

static int save(struct writer *writer, bool always)
{
    int error = writer->file.path[0] ? 0 : create(writer);
    if (error)
        return error;
    if (!writer->needs_rewrite) {
        error = append_news(writer);
        if (!error && !always)
            compact(writer);
        /* A compact file may fit under a limit that this one has reached. */
        if (!error || inlet_flags.failure || (!always && writer->failures < QUICK_TRIES))
            return error;
    }
    int result = rewrite_continue(writer, always);
    return result == -EINPROGRESS || (result && error) ? error : result;
}

/* Says, in a few bytes and with no allocation, that the figures stop before the program did. */
static void add_notice(struct writer *writer, const char *why)
{
    uint8_t chunk[512], *payload = chunk + sizeof(struct chunk_header), *end = payload;
    struct capture_progress progress = writer->saved;
    progress.failed = true;
    end = capture_encode(RECORD_PROGRESS, &progress, end);
    end = capture_encode(RECORD_END, &writer->state.end, end);
    end = capture_encode(RECORD_NOTE, &(struct capture_note){capture_string(why), 0}, end);
    chunk_seal(chunk, CHUNK_STATE, end - payload);
    capture_file_add_notice(&writer->file, (struct span){chunk, end - chunk});
}

/* All that was allocated in a drain may have been unmapped by now. */
static int give_up(struct writer *writer, bool always)
{
    capture_file_remove(&writer->rewrite.draft);
    if (always || !writer->has_given_up)
        add_notice(writer, inlet_failure_words());
    writer->has_given_up = true;
    return -ENOMEM;
}

int writer_update(struct writer *writer, bool always)
{
    if (inlet_flags.failure)
        return give_up(writer, always);
    if (!always && writer->failures >= QUICK_TRIES && !writer->rewrite.is_running &&
        writer_clock_ns() < writer->retry_ns)
        return 0;
    writer->is_forced = always;
    if (writer->state.end.ended != ENDED_RUNNING)
        rewrite_end(writer);
    int error = save(writer, always);
    if (error && inlet_flags.failure)
        return give_up(writer, always);
    writer->failures = error ? writer->failures + 1 : 0;
    if (!error)
        return !always && writer->events_left && !writer->event_room ? -ENOSPC : 0;
    writer->retry_ns = writer_clock_ns() + RETRY_NS;
    add_notice(writer, "The capture could not be written.");
    return error;
}
