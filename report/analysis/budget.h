/* Holds one process's figures against a budget. One thread. */
#pragma once

#include "report/analysis/filters.h"

struct budget {
    const char *space; /* as typed */
    struct space_pattern pattern;
    bool is_on_peak; /* else on what is still held */
    int64_t bytes;
};

/* The figure lies between the two. They differ where --ignore hides part of a peak whose course is
 * not on record. */
struct bounds {
    int64_t low_bytes, high_bytes;
};

/* The highest level of the sites that are not ignored. */
struct bounds space_peak_bounds(const struct space *space);
/* What those sites hold at the end; or at --at; or gained, with --since. */
struct bounds space_live_bounds(const struct space *space, const struct filters *filters);

/* NULL if the process's figures can be trusted for this budget, else the reason. */
const char *budget_obstacle(const struct budget *budget, const struct process *process);
