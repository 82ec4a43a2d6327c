#include "collector/resident/limit.h"

#include <stdlib.h>
#include <sys/param.h>

/* A process can be moved, and a limit changed. */
enum { SEARCH_NS = 2000000000 };

void limit_follow(struct limit *limit, uint64_t time_ns, bool may_search)
{
    static struct cgroup found;
    if (limit->next_search_ns) {
        int64_t kills = cgroup_kills(limit->cgroup.kills_path);
        if (limit->kills >= 0 && kills > limit->kills) {
            limit->seen[limit->seen_count++ % KEPT_KILLS] =
                (struct capture_oom_kill){(int64_t)time_ns, limit->kills, kills};
            limit->kills = kills;
            limit->is_changed = true;
        }
    }
    if (!may_search || time_ns < limit->next_search_ns)
        return;
    limit->next_search_ns = time_ns + SEARCH_NS;
    cgroup_find(&found);
    bool has_moved = strcmp(found.kills_path, limit->cgroup.kills_path) != 0;
    limit->is_changed |= has_moved || found.limit_bytes != limit->cgroup.limit_bytes;
    limit->cgroup = found;
    if (has_moved)
        limit->kills = cgroup_kills(found.kills_path);
}

bool limit_is_nearing(struct limit *limit)
{
    int64_t most = limit->cgroup.limit_bytes;
    if (most <= 0)
        return false;
    struct cgroup_charge charge = cgroup_charge(&limit->cgroup);
    int64_t firm = MAX(charge.bytes, 0) - MAX(charge.cache_bytes, 0);
    if (MAX(firm, limit->noted_bytes) < most / 2 || llabs(firm - limit->noted_bytes) < most / 50)
        return false;
    limit->noted_bytes = firm;
    return true;
}
