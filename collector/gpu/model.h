/* What the files of this folder share: the state of CUDA and of pools. Under the drain lock. */
#pragma once

#include "collector/capture/update.h"
#include "collector/collector.h"
#include "collector/gpu/attempt.h"
#include "collector/gpu/blocks.h"
#include "collector/gpu/devices.h"
#include "collector/gpu/errors.h"
#include "collector/gpu/graphs.h"
#include "collector/gpu/kernels.h"
#include "collector/gpu/ooms.h"
#include "collector/gpu/releases.h"
#include "collector/gpu/streams.h"
#include "collector/gpu/transfers.h"
#include "collector/pools/pools.h"

struct gpu {
    struct blocks blocks;
    struct attempt attempt;
    struct releases releases;
    struct devices devices;
    struct ooms ooms;
    struct errors errors;
    struct kernels kernels;
    struct streams streams;
    struct graphs graphs;
    struct transfers transfers;
    struct pools pools;
};

/* The thread of the event being applied, as a key of a map. */
static inline uint64_t thread_key(const struct collector *collector)
{
    return collector->thread + (uint64_t)1;
}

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
