/* Finds the sites that were still growing when the run ended, or are now. One thread. */
#pragma once

#include "report/model/model.h"

/* A leak has at least this many allocations. */
enum { LEAST_REPEATS = 8 };

struct growth {
    const struct site *site;
    int64_t since_ns, until_ns;
    int64_t bytes, per_second; /* gained between the two; 0 for an earlier stack of a leak */
    int64_t held_bytes;        /* at until_ns */
    struct holding last;       /* at the end; at its highest, if it was freed at shutdown */
    bool was_freed;
};

/* Largest first. Declare it SCOPED. */
NAMED_ARRAY(growths, struct growth);

/* Leaves out ignored sites. For a process that an out-of-memory ended, that is the end. */
struct growths space_growth(const struct space *space);
/* Up to the process's last out-of-memory that was not recovered. */
struct growths space_growth_before_oom(const struct space *space);
/* `lasted_ns` is above 0. */
int64_t bytes_per_second(int64_t bytes, int64_t lasted_ns);
