/* Keeps a capture up to date. It encodes under the drain lock, a short step at a time, and writes
 * outside it. One thread at a time, with signals blocked. Errors are negative errno values. */
#pragma once

#include "collector/capture/encode.h"
#include "collector/capture/file.h"

/* A compact copy of the capture that is being made. */
struct rewrite {
    bool is_running, has_spaces;
    struct capture_file draft;
    struct stack_counts stacks;
    struct event_copy events;
    struct update figures;
};

struct writer {
    struct process_state state; /* what the next update says */
    const char *stem;           /* the capture will be STEM.N.gmt */
    /* Runs `work` in a drain. False once tracking has stopped. */
    bool (*drain)(void (*work)(struct writer *), struct writer *writer);
    bool has_news; /* `drain` sets it */

    struct capture_file file;
    struct written written;
    struct stack_numbers stack_numbers;
    struct stack_counts stacks; /* that the file has */
    struct update scratch;
    struct capture_progress saved; /* that the file has */
    uint64_t useful_length;        /* about what a rewrite would leave */

    /* What the next encoding is asked for. */
    bool is_forced;
    uint64_t event_room; /* the events that the disk can take */
    bool may_put_off_state;
    /* What the last one gave. The update stays here until it is written: event chunks, then the
     * state, which makes them count. */
    struct update update;
    size_t events_length;
    uint64_t events_seen, events_left;
    struct capture_progress encoded;
    uint64_t listed, listed_at_rewrite; /* contexts and out-of-memory events so far */

    uint64_t full_update_bytes;
    struct rewrite rewrite;
    bool needs_rewrite; /* the file lacks something that counts as written */
    bool has_given_up;
    unsigned failures; /* in a row */
    uint64_t retry_ns, next_rewrite_ns;
};

/* Sets up all but the first three members. */
void writer_init(struct writer *writer);
/* The next update creates a capture, and leaves any earlier one behind. */
void writer_move(struct writer *writer, const char *stem);
/* Unless `always`, it does only what is due, and keeps to the allowance. */
int writer_update(struct writer *writer, bool always);
