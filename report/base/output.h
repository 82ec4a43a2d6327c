/* Where a report goes. A file is written beside its place and renamed, so a reader never sees half
 * of one. One thread. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct output {
    FILE *stream;
    char *path, *temporary; /* NULL for stdout; `temporary` also for a pipe or device */
};

/* The place that a user named: NULL or "-" is stdout, and a link is followed. A file that exists
 * keeps its mode; a new one is for its owner only, unless `is_shared` leaves that to the umask. */
bool output_open(struct output *output, const char *path, bool is_shared);
/* A file of ours in a run directory, for its owner only. A link in its place is replaced. */
bool output_open_private(struct output *output, const char *directory, const char *name);
/* Unless `is_wanted`, the earlier file stays as it was. All three return false with errno set. */
bool output_close(struct output *output, bool is_wanted);
