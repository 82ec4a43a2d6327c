/* A copy of the GPU's counters, so that what happened between two moments can be told. Under the
 * drain lock. */
#pragma once

#include "collector/gpu/gpu.h"

struct tally {
    struct capture_probe probe;
    struct transfers transfers;
    VECTOR(struct capture_kernel) kernels;
    VECTOR(struct capture_error) errors; /* their stacks are ids of frames.h */
};

struct tally tally_take(const struct gpu *gpu);
/* What has been added since `start` was taken, with ids and times that count from there. */
struct tally tally_since(const struct gpu *gpu, const struct tally *start, uint64_t start_ns);
void tally_deinit(struct tally *tally);
