/* Follows the cgroup's limit, and the kernel's count of kills for memory. The thread that writes
 * the capture. */
#pragma once

#include "common/capture/format.h"
#include "common/cgroup.h"

enum { KEPT_KILLS = 16 };

struct limit {
    struct cgroup cgroup;
    uint64_t next_search_ns; /* 0 before the first */
    int64_t kills;
    struct capture_oom_kill seen[KEPT_KILLS]; /* the latest, in a circle */
    size_t seen_count;
    int64_t noted_bytes; /* the firm charge when limit_is_nearing was last true */
    bool is_changed;
};

/* Unless it `may_search`, it does nothing for a cgroup that has not been found yet. */
void limit_follow(struct limit *limit, uint64_t time_ns, bool may_search);
/* True for each fiftieth by which the charge moves, above half of the limit. A process that then
 * saves an account is known to have been alive, however idle, just before a kill. */
bool limit_is_nearing(struct limit *limit);
