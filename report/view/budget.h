/* Holds a run's figures against a budget. One thread. */
#pragma once

#include "report/base/message.h"
#include "report/view/phrases.h"
#include "report/view/ranking.h"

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

struct breach {
    struct site_table sites; /* those responsible */
    bool is_of_scope;        /* they are what the scope allocated */
    bool is_of_reset;        /* they include what a closing reset took */
    const struct space *space;
    struct bounds figure;
};

/* One budget's check, over all processes. What cannot be checked is among the run's warnings.
 * Declare it SCOPED. */
struct audit {
    ARRAY(struct breach) breaches;
    const struct budget *budget;
    const struct filters *filters;
    enum exit_status status;
    size_t findings[STATUS_ERROR + 1], untold; /* by status; and how many were too many to tell */
    int64_t measured, highest_bytes;
    bool is_sampled;
};

struct audit audit_budget(struct run *run, const struct budget *budget,
                          const struct filters *filters);
/* "device:0 peak", or "host still held". */
struct phrase audited_phrase(const struct audit *audit, const char *space);
