/* What a process held when it forked, for the child to tell whose pages it has copied. The child
 * inherits none of the collector's tables, so this is made just before the fork. It never changes,
 * and any thread may read it. */
#pragma once

#include "collector/resident/holders.h"

/* One of the parent's holders. */
struct estate_site {
    enum space_kind kind;
    uint32_t stack;
    int64_t held_bytes, blocks;
    int64_t sample_bytes; /* what each sample of its small blocks stands for */
};

struct estate {
    const struct estate *older; /* what the parent had inherited itself; may be NULL */
    size_t bytes;               /* of this mapping */
    int pid;                    /* of the process that held it */
    /* In each range, `site` is a place in `sites`. The samples follow the other ranges. */
    size_t site_count, range_count, sample_count;
    struct estate_site *sites;
    struct host_range ranges[];
};

/* Under the drain lock. NULL if the process holds little, or there is no memory. */
struct estate *estate_make(const struct tracked *tracked, const struct estate *older);
void estate_destroy(struct estate *estate);
