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
    char path[PATH_MAX]; /* empty until it is created, and for a draft in memory */
    uint64_t device, inode;
    int held;        /* by capture_file_hold; it counts only while it leads to that inode */
    uint64_t length; /* of its whole chunks, without the notice */
    bool has_notice;
};

/* Copying the event chunks of one log, as far as they have events from `first` on. */
struct event_copy {
    uint64_t offset; /* of the next chunk */
    int64_t log, first;
};

/* Creates STEM.N.gmt with the lowest N that is free, holding the header and `chunks`. */
int capture_file_create(struct capture_file *file, const char *stem, struct span chunks);
/* Keeps a descriptor by which to go on once the path may no longer be opened. Only on a thread
 * whose descriptors the program cannot see. */
void capture_file_hold(struct capture_file *file);
int capture_file_append(struct capture_file *file, struct span chunks);
/* Appends chunks that the next append replaces. */
void capture_file_add_notice(struct capture_file *file, struct span chunks);
/* How much more it can take and still leave a reserve, on its disk and under the process's limit.
 */
uint64_t capture_file_room(const struct capture_file *file);

/* A draft will take the file's place. It is FILE.tmp; or in memory, if the folder may no longer be
 * changed and the file is held. */
int capture_file_create_draft(struct capture_file *draft, const struct capture_file *file,
                              struct span chunks);
/* Copies about a megabyte. -ENODATA if the rest of the file is gone or damaged. */
int capture_file_copy_events(const struct capture_file *file, struct capture_file *draft,
                             struct event_copy *copy);
int capture_file_replace(struct capture_file *file, struct capture_file *draft);
/* Does away with a draft, if anything is left of it. */
void capture_file_remove(struct capture_file *file);
