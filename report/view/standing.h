/* Which processes of a tree matter, and which one a report leads with. One thread. */
#pragma once

#include "report/analysis/gpus.h"
#include "report/view/phrases.h"

/* The highest peak among a process's selected spaces of one kind; 0 if it has none. */
int64_t process_peak(const struct process *process, enum space_kind kind);
/* The highest among device, managed and pool spaces. */
int64_t process_gpu_peak(const struct process *process);
/* It ran out of memory, was killed, or exited with a status other than 0. A worker that its pool
 * dismissed has not failed. */
bool process_has_failed(const struct process *process);
/* Its last unrecovered out-of-memory, if it went on to fail, or an ancestor did, as when a worker
 * hands the exception to its pool. Else NULL. */
const struct oom *process_deadly_oom(const struct process *process);
/* "exit 1, out of memory, growing" */
struct phrase process_outcome(const struct process *process);

/* Declare it SCOPED. */
struct standing {
    /* The first to fail leads, or else the largest; the others follow by size. Never empty. */
    ARRAY(const struct process *) major;
    bool by_gpu; /* else host memory ranks them */
    int64_t largest_host_bytes;
    /* The last image of the only root; the leader where there is none, or each rank is one. */
    const struct process *head;
};

/* Leaves out the small helpers: shells, launchers and the like. */
struct standing run_standing(const struct run *run);
bool standing_is_major(const struct standing *standing, const struct process *process);

struct helpers {
    int64_t count, host_peak_bytes; /* the highest of theirs */
    struct phrase names;            /* the first few */
};

struct helpers run_helpers(struct run *run, const struct standing *standing);
/* The GPUs that several processes had blocks or a context on, fullest first. */
struct gpus run_shared_gpus(const struct run *run, bool *spans_hosts);

/* The peaks of a job's ranks, each by its largest process. */
struct rank_spread {
    int64_t ranks;       /* the rest is 0 without any */
    int64_t stale_ranks; /* see process_may_be_stale */
    bool is_of_gpu;      /* else of host memory */
    int64_t minimum_bytes, median_bytes, maximum_bytes, largest_rank;
};

struct rank_spread run_rank_spread(const struct run *run);
