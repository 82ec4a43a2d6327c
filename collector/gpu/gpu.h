/* The collector's model of CUDA. Under the drain lock. */
#pragma once

#include "collector/core/core.h"
#include "collector/gpu/attempt.h"
#include "collector/gpu/blocks.h"
#include "collector/gpu/devices.h"
#include "collector/gpu/errors.h"
#include "collector/gpu/graphs.h"
#include "collector/gpu/kernels.h"
#include "collector/gpu/ooms.h"
#include "collector/gpu/releases.h"
#include "collector/gpu/resets.h"
#include "collector/gpu/streams.h"
#include "collector/gpu/transfers.h"

/* Zero is empty, but for `core` and the blocks' watcher. */
struct gpu {
    struct core *core;
    struct blocks blocks;
    struct attempt attempt;
    struct releases releases;
    struct resets resets;
    struct devices devices;
    struct ooms ooms;
    struct errors errors;
    struct kernels kernels;
    struct streams streams;
    struct graphs graphs;
    struct transfers transfers;
};

void gpu_check(const struct gpu *gpu);
void gpu_launch(struct gpu *gpu, uint64_t function, uint64_t stream,
                const struct gpu_launch *launch);
/* The probe state, with the totals of kernels, graph launches and errors. */
struct capture_probe gpu_probe(const struct gpu *gpu);

static inline bool is_known(int64_t figure)
{
    return figure != CAPTURE_UNKNOWN;
}

static inline int64_t known_or_zero(int64_t figure)
{
    return is_known(figure) ? figure : 0;
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t at_least_zero(int64_t bytes)
{
    return bytes > 0 ? bytes : 0;
}
