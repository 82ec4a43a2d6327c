/* The two forms of the exit report. One thread. */
#pragma once

#include "report/analysis/filters.h"

/* The brief form leaves lines for this many of the run's warnings. */
enum { EXIT_LINES = 50, EXIT_WARNINGS = 3 };

/* Free both. */
struct exit_texts {
    char *whole; /* for report.txt */
    char *brief; /* for the terminal: the same, if that fits */
};

struct exit_texts exit_texts(struct run *run, const struct filters *filters, bool has_colour);
