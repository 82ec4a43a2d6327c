/* What the built-in program of `gpumemtrace doctor --verify` hands to the command, as raw bytes in
 * a file. All of it is the program's own arithmetic or the driver's word, never the profiler's. */
#pragma once

#include <stdint.h>

#define VERIFY_PROGRAM "gpumemtrace-verify"
#define FIGURE_UNKNOWN INT64_MIN

/* The program's exit status when the device has no room for it. */
enum { VERIFY_NO_ROOM = 3 };

struct figures {
    char device_name[128];
    /* As the program counted. */
    int64_t peak_bytes, live_bytes, allocations, pinned_bytes, kernels;
    /* From cuMemGetInfo. */
    int64_t total_bytes, free_at_start, free_at_peak, free_at_end;
    int64_t swing_bytes; /* how far the free figure moved while the program stood still */
    /* At the end. Each may be unknown. */
    int64_t pool_cache_bytes, nvml_used_bytes, nvml_free_bytes, nvml_own_bytes;
};
