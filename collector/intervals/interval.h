/* What a level does over a span of time. A scope has one interval for each level, and a session one
 * for the sum of its spaces. Under the drain lock. */
#pragma once

#include <stdint.h>

/* Zero is an interval that began before its level existed. */
struct interval {
    uint64_t start_bytes, high_bytes;
};

struct usage {
    uint64_t peak_bytes, peak_increase_bytes;
    int64_t delta_bytes;
};

static inline struct interval interval_begin(uint64_t bytes)
{
    return (struct interval){bytes, bytes};
}

static inline void interval_raise(struct interval *interval, uint64_t bytes)
{
    if (bytes > interval->high_bytes)
        interval->high_bytes = bytes;
}

/* As if it ended with the level at `bytes`. A peak that was reset may lie below the start. */
static inline struct usage interval_usage(struct interval interval, uint64_t bytes)
{
    uint64_t start = interval.start_bytes, peak = interval.high_bytes;
    return (struct usage){peak, peak > start ? peak - start : 0, (int64_t)(bytes - start)};
}
