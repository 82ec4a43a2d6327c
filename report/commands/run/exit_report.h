/* The report that the root, or `gpumemtrace run`, prints when the program ends. One thread. */
#pragma once

/* Prints the text report of one run to stderr, and writes it to report.txt in its directory. */
int exit_report(const char *directory, const char *run_id);
/* gather.c. As rank 0, gives the other ranks a moment to end. Names the refuges that hold part of
 * the run. */
void gather_run(const char *directory, const char *run_id);
