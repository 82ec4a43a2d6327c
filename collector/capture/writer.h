/* Keeps a capture up to date with the collector: it encodes under the drain lock, and writes
 * outside it. One thread at a time, with signals blocked. Errors are negative errno values. */
#pragma once

#include "collector/capture/file.h"
#include "collector/capture/update.h"

struct writer {
    const struct capture_process *process;
    const char *stem;
    struct capture_end end; /* what the next update says */
    struct capture_file file;
    struct update update;

    uint64_t useful_length;     /* the last whole update, and the log if that is unbounded */
    uint64_t progress, time_ns; /* of the last update */
    bool is_behind;             /* the last update was lost */
    bool has_given_up;
};

/* Both arguments outlive the writer. The capture will be STEM.N.gmt. */
void writer_init(struct writer *writer, const struct capture_process *process, const char *stem);
void writer_deinit(struct writer *writer);

/* Leaves the capture behind. The next update creates another, under the stem as it is then. */
void writer_start_again(struct writer *writer);

/* Drains the rings and writes what changed. Unless `always`, it skips a write that would tell
 * nothing but the time and is not due as a heartbeat. After an error the next call tries afresh. */
int writer_update(struct writer *writer, bool always);
