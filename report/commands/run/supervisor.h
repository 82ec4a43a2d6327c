/* The parts of `gpumemtrace run` and of the exit report. Private to run/. One thread. */
#pragma once

#include <stdint.h>

/* options.c. Sets the variable of each option, as they mirror the table of settings. Returns the
 * index of the command, or 0 if there is nothing to run, with the exit status in `status`. */
int run_options_read(int argc, char **argv, int *status);

/* ending.c. The first capture number that is free for a stem. */
int ending_next_number(const char *stem);
/* The length of a capture's whole chunks, if it is sound and says that it is running; else 0. */
uint64_t unfinished_length(const char *path);
/* Appends the wait status, which only the root's parent can know, to the stem's last capture,
 * unless that tells its own end. Captures numbered below `first_number` are an earlier run's. */
void ending_record(const char *stem, int first_number, int wait_status);

/* gather.c. So that the exit report leaves no process out in silence: as rank 0, gives the other
 * ranks a moment to end, and names the refuges that hold part of the run. */
void gather_run(const char *directory, const char *run_id);

/* exit_report.c. Prints a run's text report to stderr, and writes it to report.txt. */
int exit_report(const char *directory, const char *run_id);
