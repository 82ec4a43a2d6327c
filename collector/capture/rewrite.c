/* Makes a compact copy of the capture, step by step, and puts it in the capture's place. The old
 * file gets its updates meanwhile, so a kill at any moment loses no more than at any other. */
#include "collector/capture/steps.h"

#include <errno.h>

enum { LONGEST_TURN_NS = 50000000 };

static int begin(struct writer *writer)
{
    struct rewrite *rewrite = &writer->rewrite;
    const struct written_log *log = &writer->written.log;
    bool keeps_recent = writer->state.core->log.keeps_recent;
    rewrite->is_running = true;
    rewrite->stacks = (struct stack_counts){0};
    rewrite->events = (struct event_copy){sizeof(struct capture_header), log->number, 0};
    if (keeps_recent && log->next > CAPTURE_RECENT_EVENTS)
        rewrite->events.first = log->next - CAPTURE_RECENT_EVENTS;
    struct span chunk = first_chunk(writer);
    if (!chunk.length)
        return -ENOBUFS;
    int error = capture_file_create_draft(&rewrite->draft, &writer->file, chunk);
    return error ?: capture_file_room(&rewrite->draft) < writer->useful_length ? -ENOSPC : 0;
}

void rewrite_end(struct writer *writer)
{
    if (!writer->rewrite.is_running)
        return;
    writer->rewrite.is_running = false;
    capture_file_remove(&writer->rewrite.draft);
    vector_deinit(&writer->rewrite.figures.bytes);
    forget_copied_spaces(&writer->written);
}

/* Each stage returns -EINPROGRESS after a step that did not catch up with the old file. */
static int copy_stacks(struct writer *writer)
{
    struct rewrite *rewrite = &writer->rewrite;
    return append_stacks(writer, &rewrite->draft, &rewrite->stacks, false)
               ?: stacks_are_missing(&writer->stack_numbers, rewrite->stacks) ? -EINPROGRESS
                                                                              : 0;
}

static int copy_events(struct writer *writer)
{
    struct rewrite *rewrite = &writer->rewrite;
    if (rewrite->events.offset == writer->file.length)
        return 0;
    int error = capture_file_copy_events(&writer->file, &rewrite->draft, &rewrite->events);
    if (error != -ENODATA)
        return error ?: rewrite->events.offset < writer->file.length ? -EINPROGRESS : 0;
    writer->written.log.has_gap |= writer->written.log.next > 0;
    rewrite->events.offset = writer->file.length;
    return 0;
}

static void encode_spaces(struct writer *writer)
{
    struct update *figures = &writer->rewrite.figures;
    update_begin(figures, EXTENT_WHOLE);
    update_begin_chunk(figures);
    writer->rewrite.has_spaces =
        copy_spaces(figures, writer->state.core, &writer->written, STEP_BYTES);
    update_end_chunk(figures, CHUNK_STATE);
}

static int copy_figures(struct writer *writer)
{
    struct rewrite *rewrite = &writer->rewrite;
    if (!writer->drain(encode_spaces, writer))
        return -ENOMEM;
    return append_update(&rewrite->draft, &rewrite->figures)
               ?: rewrite->has_spaces ? 0
                                      : -EINPROGRESS;
}

static void encode_end(struct writer *writer)
{
    encode_news(writer);
    update_begin(&writer->rewrite.figures, EXTENT_WHOLE);
    encode_rest(&writer->rewrite.figures, &writer->state, &writer->written, &writer->encoded);
}

static int append_new_events(struct writer *writer)
{
    struct span events = {writer->update.bytes.items, writer->events_length};
    return capture_file_append(&writer->rewrite.draft, events);
}

/* The last step encodes one more update, so that every figure is of one moment. If it fails, that
 * update is left for the old file. */
static int replace(struct writer *writer)
{
    struct rewrite *rewrite = &writer->rewrite;
    int error = append_new_events(writer);
    if (error)
        return error;
    bool has_taken_events = writer->events_length;
    writer->needs_rewrite |= writer->update.bytes.count > 0;
    writer->may_put_off_state = false;
    writer->event_room = capture_file_room(&rewrite->draft) / LARGEST_EVENT_BYTES;
    if (!writer->drain(encode_end, writer))
        return -ENOMEM;
    error = append_stacks(writer, &rewrite->draft, &rewrite->stacks, true)
                ?: append_new_events(writer)
                ?: append_update(&rewrite->draft, &rewrite->figures)
                ?: capture_file_replace(&writer->file, &rewrite->draft);
    if (error) {
        writer->written.log.has_gap |= has_taken_events;
        return error;
    }
    finish_news(writer);
    writer->stacks = rewrite->stacks;
    writer->useful_length = writer->file.length;
    writer->listed_at_rewrite = writer->listed;
    writer->needs_rewrite = false;
    return 0;
}

int rewrite_continue(struct writer *writer, bool at_once)
{
    uint64_t start_ns = writer_clock_ns();
    int result = (writer->rewrite.is_running ? 0 : begin(writer)) ?: -EINPROGRESS;
    while (result == -EINPROGRESS && (at_once || writer_clock_ns() - start_ns < LONGEST_TURN_NS))
        result = copy_stacks(writer) ?: copy_events(writer) ?: copy_figures(writer) ?: replace(writer);
    if (result != -EINPROGRESS)
        rewrite_end(writer);
    return result;
}
