/* A capture on disk. It is opened for each write, so that other hosts of a shared file system see
 * the update. One thread at a time. Errors are negative errno values. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    const uint8_t *bytes;
    size_t length;
};

struct capture_file {
    char path[PATH_MAX]; /* empty until it is created */
    char scratch_path[PATH_MAX + 8];
    uint64_t device, inode;
    int held;        /* by capture_file_hold; it counts only while it leads to that inode */
    uint64_t length; /* of its whole chunks */
};

/* Creates STEM.N.gmt with the lowest N that is free, holding the header and `chunks`. */
int capture_file_create(struct capture_file *file, const char *stem, struct span chunks);
/* Keeps a descriptor by which to go on once the path may no longer be opened. Only on a thread
 * whose descriptors the program cannot see. */
void capture_file_hold(struct capture_file *file);
int capture_file_append(struct capture_file *file, struct span chunks);
/* Puts a new file in its place, holding `state`, the old file's event chunks if `keep_events`, and
 * `events`. Where the folder may no longer be changed, a held file is written over instead. */
int capture_file_replace(struct capture_file *file, struct span state, bool keep_events,
                         struct span events);
