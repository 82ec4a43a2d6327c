/* Every byte in use on a device at one moment, by owner. One thread. */
#pragma once

#include "report/analysis/moment.h"

struct share {
    const char *owner;
    int64_t bytes;            /* may be unknown */
    bool is_measured;         /* from the driver's figure for used memory, not from the ledger */
    bool is_held;             /* part of the device's space */
    bool is_idle;             /* it is that pool's unused cache */
    const struct space *pool; /* whose segments it is a part of, or NULL */
};

/* Declare it SCOPED. The known shares add up to used_bytes, where that is known. */
struct breakdown {
    ARRAY(struct share) shares; /* those of the ledger first, largest first */
    int64_t time_ns, polled_ns;
    int64_t held_bytes; /* unknown, with no shares, if the moment is */
    int64_t used_bytes;
    int64_t spilled_bytes;  /* the least that lay in system memory because the GPU was full */
    bool is_used_estimated; /* blocks may have come or gone since the poll */
    const char *scope;
};

/* For a site outside pools: "program", the library that asked for its blocks, such as "libnccl", or
 * the pool that did. Interned. */
const char *site_asker(const struct space *space, const struct site *site);

/* At MOMENT_TIME only the ledger's shares are known. */
struct breakdown device_breakdown(const struct process *process, int device, struct moment moment);
struct breakdown oom_breakdown(const struct process *process, const struct oom *oom);
/* Only the shares of its ledger, for a space of any kind but a pool. */
struct breakdown space_breakdown(const struct space *space, struct moment moment);
