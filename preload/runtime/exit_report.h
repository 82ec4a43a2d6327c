/* Runs the gpumemtrace command for the root's exit report. */
#pragma once

#include <stdbool.h>

/* During start-up, while relative paths and the environment still mean what they did. */
void exit_report_init(bool is_root);
/* Any thread. */
bool exit_report_is_wanted(void);
/* As the collector thread. Prints bare totals if the capture is not saved or the command fails. */
void exit_report_print(const char *directory, bool is_saved);
