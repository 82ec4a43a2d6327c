/* What hooks and collector share when host memory is sampled. Any thread.
 *
 * Each thread lays sample points along the bytes it allocates, SAMPLE apart on average and never
 * closer than half of that. A block of at least that half is always recorded, at its own size. A
 * smaller one holds a point with probability size / SAMPLE, and then stands for SAMPLE bytes. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { SAMPLE_FILTER_SLOTS = 1 << 16 };

/* Counts the recorded blocks that fall in each slot, so that most frees can tell that they need no
 * event. A count that fills up stays full. */
extern _Atomic uint8_t sample_filter[SAMPLE_FILTER_SLOTS];

static inline _Atomic uint8_t *sample_filter_slot(uint64_t address)
{
    return &sample_filter[(uint16_t)((address >> 4) + (address >> 20))];
}

/* A hook adds 1 before it publishes an Alloc or Restore; the collector takes it away again. */
void sample_filter_add(uint64_t address, int step);

static inline uint64_t sample_large_bytes(uint64_t mean_bytes)
{
    return (mean_bytes + 1) / 2;
}
