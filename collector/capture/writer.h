/* Keeps a capture up to date: it encodes under the drain lock, and writes outside it. One thread at
 * a time, with signals blocked. Errors are negative errno values. */
#pragma once

#include "collector/capture/encode.h"
#include "collector/capture/file.h"

/* Zero is ready, but for the first two. */
struct writer {
    struct process_state state; /* what the next update says */
    const char *stem;           /* the capture will be STEM.N.gmt */
    struct capture_file file;
    struct update update;

    size_t state_length;    /* of the update's first chunk */
    uint64_t useful_length; /* the last whole update, and the log if that is unbounded */
    uint64_t time_ns;       /* of the last update */
    bool is_behind;         /* the last update was lost */
    bool has_given_up;
};

/* Whether it is time for a heartbeat, or the news is worth an update. Under the drain lock. */
bool writer_is_due(const struct writer *writer, bool has_news);
/* Under the drain lock. */
void writer_encode(struct writer *writer);
/* Writes what was encoded. A failure is marked in the capture if it is the first, or `always`. */
int writer_write(struct writer *writer, bool always);
/* Marks in the same way that the collector has run out of memory. */
int writer_give_up(struct writer *writer, bool always);
