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
    bool is_changed;
};

/* Unless it `may_search`, it does nothing for a cgroup that has not been found yet. */
void limit_follow(struct limit *limit, uint64_t time_ns, bool may_search);
