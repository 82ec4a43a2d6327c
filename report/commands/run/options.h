/* The options of `gpumemtrace run`, which mirror the table of settings. One thread. */
#pragma once

/* Sets the variable of each option. Returns the index of the command, or 0 if there is nothing to
 * run, with the exit status in `status`. */
int run_options_read(int argc, char **argv, int *status);
