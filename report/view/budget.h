/* Holds a run's figures against a budget. One thread. */
#pragma once

#include "report/base/message.h"
#include "report/view/phrases.h"
#include "report/view/ranking.h"

struct budget {
    const char *space; /* as typed */
    struct space_pattern pattern;
    bool is_on_peak;      /* else on what is still held */
    bool is_on_footprint; /* gpu=: on all that a process costs the devices of `pattern` */
    bool is_on_resident;  /* resident=: on what the job has resident on each host */
    int64_t bytes;
};

/* The others have only a peak. */
static inline bool budget_is_on_spaces(const struct budget *budget)
{
    return !budget->is_on_footprint && !budget->is_on_resident;
}

/* Reads SPACE=SIZE. */
bool budget_parse(const char *text, struct strings *strings, struct budget *budget);

/* The figure lies between the two. They differ where --ignore hides part of a peak whose course is
 * not on record, or where a GPU's memory has no known owner. */
struct bounds {
    int64_t low_bytes, high_bytes;
};

/* What was never freed; or what was held at --at; or the part of either gained, with --since. */
struct reading space_read_held(const struct space *space, const struct filters *filters);
/* That, or else the peak, less the ignored sites. */
struct bounds space_bounds(const struct space *space, const struct filters *filters,
                           bool is_on_peak);
/* NULL if the process's figures can be trusted for this budget, else the reason. */
const char *budget_obstacle(const struct budget *budget, const struct process *process);

struct breach {
    struct site_table sites; /* those responsible */
    bool is_of_scope;        /* they are what the scope allocated */
    bool is_of_reset;        /* they include what a closing reset took */
    const struct process *process;
    const char *host;          /* for resident=, in place of a process */
    const char *name;          /* of the space, or gpu:0 */
    const struct space *space; /* NULL for a GPU on which the process had no blocks */
    /* A pool whose segments were most of the peak. The sites are then those of its own peak. */
    const struct space *pool;
    int64_t segment_bytes;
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
