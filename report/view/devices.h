/* What a report tells of a process's GPUs, and of its running out of memory. One thread. */
#pragma once

#include "report/analysis/breakdown.h"
#include "report/analysis/filters.h"

bool process_used_cuda(const struct process *process);
/* The process allocated or imported memory there, or made a context. */
bool device_was_used(const struct process *process, const struct device *device);

/* Declare it SCOPED. */
struct device_story {
    struct breakdown breakdown; /* at the moment asked for; at the end, if there is no peak */
    bool is_idle;               /* it has no peak to show */
};

struct device_story device_story(const struct process *process, const struct device *device,
                                 const struct filters *filters);

/* Among the selected events. Declare it SCOPED. */
struct oom_story {
    struct breakdown
        holders;           /* of a fatal one's GPU; it has no shares where it would add nothing */
    bool is_held_as_shown; /* the holders read the same as the device's own story */
    const struct oom *fatal, *recovered; /* the last of each; NULL if there is none */
    int64_t fatal_count, recovered_count;
};

struct oom_story oom_story(const struct process *process, const struct filters *filters);

/* A cost that the driver was seen not to have gets no row. */
static inline bool share_is_shown(const struct share *share)
{
    return !share->is_measured || share->bytes;
}
