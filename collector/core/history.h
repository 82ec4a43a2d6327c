/* What a space's larger sites held over time, in a bounded number of exact snapshots. Under the
 * drain lock. Zero is empty. */
#pragma once

#include "collector/core/ledger.h"

enum { HISTORY_MAX_SNAPSHOTS = 128, SNAPSHOT_MAX_SITES = 1024 };

struct snapshot_site {
    struct holding held;
    uint32_t site;
};

struct snapshot {
    uint64_t time_ns, until_ns, live_bytes, omitted_bytes;
    VECTOR(struct snapshot_site) sites;
};

/* One snapshot ends each aligned stretch of time in which the ledger changed. The stretches double
 * in length when the snapshots run out. */
struct history {
    uint64_t due_ns; /* 0 before the first change */
    unsigned doublings;
    VECTOR(struct snapshot) snapshots;
};

/* Call it before a change made at or after due_ns. The ledger has stood still since `changed_ns`.
 */
__attribute__((noinline)) void history_advance(struct history *history, const struct ledger *ledger,
                                               uint64_t changed_ns, uint64_t time_ns);
