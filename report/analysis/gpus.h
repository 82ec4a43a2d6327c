/* Each physical GPU of a run, and its peak over all processes at one instant. One thread. */
#pragma once

#include "report/model/model.h"

/* The most that a process cost a device: blocks, the driver's caches and rounding, contexts, loaded
 * kernels, and its own unexplained memory. */
struct footprint {
    int64_t bytes;       /* at least */
    int64_t bound_bytes; /* at most; unknown if it was not measured */
};

struct footprint device_footprint(const struct process *process, const struct device *device);

struct joint_peak {
    int64_t bytes, time_ns;
    bool is_exact; /* else an upper bound, whose time is unknown */
};

struct gpu {
    const char *host, *uuid, *name; /* the last two may be NULL */
    int ordinal;                    /* as its first process numbers it */
    int64_t capacity_bytes;
    int64_t held_bytes; /* now: a process that has ended holds nothing, whatever it left unfreed */
    bool may_be_stale;  /* as one of its processes' figures may be */
    /* The rest is found only `with_peaks`. */
    size_t processes; /* that held memory on it */
    int64_t peak_bytes, peak_time_ns;
    bool peak_is_exact;     /* else an upper bound, whose time is unknown */
    size_t users;           /* those processes, and any that had only a context there */
    struct joint_peak used; /* of their footprints; unknown unless each was measured */
};

/* Declare it SCOPED. */
NAMED_ARRAY(gpus, struct gpu);

/* Those of the selected devices. Their peaks may take reading event logs, so ask once. */
struct gpus run_gpus(const struct run *run, bool with_peaks);
bool gpus_span_hosts(const struct gpus *gpus);
