/* Each physical GPU of a run, and its peak over all processes at one instant. One thread. */
#pragma once

#include "report/analysis/filters.h"

struct gpu {
    const char *host, *uuid, *name; /* the last two may be NULL */
    int ordinal;                    /* as its first process numbers it */
    int64_t capacity_bytes;
    size_t processes; /* that held memory on it */
    int64_t peak_bytes, peak_time_ns;
    bool peak_is_exact; /* else an upper bound, whose time is unknown */
};

/* Declare it SCOPED. */
NAMED_ARRAY(gpus, struct gpu);

/* It may read event logs, so ask once. */
struct gpus run_gpus(const struct run *run, const struct filters *filters);
