/* The course of what a site, or several together, held up to some end, and whether it was still
 * rising there. Private to growth.c. One thread. */
#pragma once

#include "report/analysis/history.h"

enum { QUARTERS = 4 };

/* A space's history, cut off at `end_ns`. */
struct record {
    const struct space *space;
    struct site_history history;
    size_t count; /* of its moments, those up to the end */
    int64_t end_ns;
    bool is_cut; /* the process went on after end_ns */
};

/* One holding for each moment of a record. */
struct course {
    const struct record *record;
    struct holding *held;
};

/* The moments over which a course rose. */
struct rise {
    size_t bounds[QUARTERS + 1]; /* of its quarters */
    size_t top;                  /* the last at which it was highest */
    int64_t since_ns, until_ns;
    bool has_fallen; /* it was freed as the program shut down */
};

/* A site that a snapshot leaves out counts as high as it can be, which can only hide growth. */
static inline int64_t course_level(const struct course *course, size_t moment)
{
    return course->held[moment].bytes
               ?: course->record->history.moments.items[moment].omitted_bytes;
}

/* The least that it held in a quarter. */
int64_t course_floor(const struct course *course, const struct rise *rise, int quarter);
/* `last_bytes` is what it held at the end itself. */
bool course_rises(const struct course *course, int64_t last_bytes, struct rise *rise);
