/* The kernel's own totals for this process, which take microseconds and no lock. The thread that
 * writes the capture. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct counters {
    int64_t bytes, peak_bytes;
    int64_t anonymous_bytes, shared_bytes, file_bytes; /* they add up to `bytes` */
    int64_t faulted_bytes;                             /* a page for each fault since the fork */
    int64_t heap_end; /* the address up to which brk has grown the heap */
};

/* False where /proc cannot be read. */
bool counters_read(struct counters *counters);
