/* Which of a space's sites an export lists, and what its reader must be told. One thread. */
#pragma once

#include "report/analysis/filters.h"

struct listed_site {
    size_t id; /* its place in the space */
    int64_t weight;
};

/* Declare it SCOPED. */
NAMED_ARRAY(listed_sites, struct listed_site);

/* The sites that were used and are not ignored, weighed by a reading, which may be unknown.
 * Heaviest first, and no more than `top` unless that is 0. */
struct listed_sites list_sites(const struct space *space, const struct reading *reading,
                               size_t top);
enum { NOT_LISTED = -1 };
/* By each site's place in the space, its place in the list. Free it. */
int64_t *listed_numbers(const struct space *space, const struct listed_sites *sites);
/* The part of a reading that belongs to no site on record. */
int64_t reading_unlisted_bytes(const struct space *space, const struct reading *reading);

/* For formats with no place for remarks: warns of notes, samples and unfinished captures. */
void warn_of_caveats(struct run *run);
/* Warns unless the reading is just what the filters ask for. */
void warn_of_reading(const struct space *space, const struct reading *reading,
                     const struct filters *filters);
