/* The steps of which writer.c makes an update. The rules of writer.h apply. */
#pragma once

#include "collector/capture/writer.h"
#include "common/system.h"

/* The bytes of stacks or sites that are encoded at a time. */
enum { STEP_BYTES = 256 << 10 };
enum { LARGEST_EVENT_BYTES = 64 };

/* Writes what is new to the capture. What fails to be written is kept for the next call. */
int append_news(struct writer *writer);
/* Under the drain lock: fills writer->update. */
void encode_news(struct writer *writer);
/* Empties it, once the file has it. */
void finish_news(struct writer *writer);
/* The chunk that every file begins with. Empty if there is no memory. */
struct span first_chunk(struct writer *writer);
/* Gives a file a step's worth of the stacks that it lacks, or all of them. */
int append_stacks(struct writer *writer, struct capture_file *file, struct stack_counts *had,
                  bool all);
int append_update(struct capture_file *file, const struct update *update);

/* Begins a rewrite or goes on with it: to its end if `at_once`, else for part of a tick, so that
 * the old file's updates stay on time. -EINPROGRESS if there is more to do. */
int rewrite_continue(struct writer *writer, bool at_once);
void rewrite_end(struct writer *writer);

static inline uint64_t writer_clock_ns(void)
{
    return system_clock_ns(CLOCK_MONOTONIC);
}
