/* Which of a space's sites a format lists with their whole stacks. One thread. */
#pragma once

#include "report/analysis/filters.h"

struct listed_site {
    size_t id; /* its place in the space */
    int64_t weight;
};

/* Sites that were used and are not ignored. Declare it SCOPED. */
NAMED_ARRAY(listed_sites, struct listed_site);

/* Weighed by what the filters ask for, heaviest first, up to --top. `unlisted_bytes` is the part
 * that belongs to no site on record. Warns unless the moment is just the one asked for. */
struct listed_sites list_weighed_sites(const struct space *space, const struct filters *filters,
                                       int64_t *unlisted_bytes);
/* The `most` that were ever largest, in the order of first use. */
struct listed_sites list_large_sites(const struct space *space, size_t most);

/* Each reading that the filters ask for; `sites` is NULL in one that is not asked, or unknown. */
struct site_readings {
    struct reading at, change, in_scope;
    struct listed_sites listed; /* by the most particular of them, else by the peak; up to --top */
};

struct site_readings site_readings_take(const struct space *space, const struct filters *filters);
void site_readings_deinit(struct site_readings *readings);

enum { NOT_LISTED = -1 };
/* By each site's place in the space, its place in the list. Free it. */
int64_t *listed_numbers(const struct space *space, const struct listed_sites *sites);
/* Its category in a pool; elsewhere the library that asked for it. */
const char *site_owner(const struct space *space, const struct site *site);
