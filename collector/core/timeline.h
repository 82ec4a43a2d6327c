/* A space's level over time, in a bounded number of points that keep every maximum. Under the drain
 * lock. Zero is empty. */
#pragma once

#include "collector/base/vector.h"

#include <stdint.h>

enum { TIMELINE_MAX_POINTS = 1024 };

struct timeline_point {
    uint64_t first_ns, high_ns, high_bytes, low_bytes, last_ns, last_bytes;
};

/* Each point covers one aligned stretch of time, whose length doubles when the points run out. */
struct timeline {
    struct timeline_point open;
    uint64_t open_until_ns; /* 0 while there is no point */
    unsigned doublings;
    VECTOR(struct timeline_point) closed;
    size_t written; /* closed points that the capture has */
};

void timeline_deinit(struct timeline *timeline);
/* It may be higher than the truth, by what the point that holds that time had before it. */
uint64_t timeline_highest_since(const struct timeline *timeline, uint64_t time_ns);
__attribute__((noinline)) void timeline_open_point(struct timeline *timeline, uint64_t time_ns,
                                                   uint64_t bytes);

static inline void timeline_add(struct timeline *timeline, uint64_t time_ns, uint64_t bytes)
{
    struct timeline_point *point = &timeline->open;
    if (time_ns >= timeline->open_until_ns)
        timeline_open_point(timeline, time_ns, bytes);
    if (bytes > point->high_bytes) {
        point->high_ns = time_ns;
        point->high_bytes = bytes;
    }
    point->low_bytes = bytes < point->low_bytes ? bytes : point->low_bytes;
    point->last_ns = time_ns;
    point->last_bytes = bytes;
}
