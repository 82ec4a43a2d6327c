/* Adds to the root's capture what only its parent can know: how it ended. One thread. */
#pragma once

#include <stdbool.h>

/* The first capture number that is free for a stem. */
int ending_next_number(const char *stem);
/* True for a sound capture that does not tell how its process ended. */
bool ending_is_missing(const char *path);
/* Appends the wait status to the stem's last capture, unless that tells its own end. Captures
 * numbered below `first_number` are an earlier run's. */
void ending_record(const char *stem, int first_number, int wait_status);
