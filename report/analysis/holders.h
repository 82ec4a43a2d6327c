/* Which search for holders answers a question. One thread. */
#pragma once

#include "report/analysis/leaks.h"

/* The one that followed the last unrecovered out-of-memory, or else the one that saw most tensors.
 * NULL if there was none. */
const struct holder_search *process_search(const struct process *process);

/* Who held a leak's blocks, in the search that saw most of them. */
struct leak_holders {
    const struct holder_search *search; /* NULL if none saw any */
    int64_t seen_bytes;
    struct {
        const struct holder *holder; /* the second may be NULL */
        int64_t bytes;
    } largest[2];
};

struct leak_holders leak_holders(const struct leak *leak);
