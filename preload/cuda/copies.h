/* Describes a copy for the collector. Any thread. */
#pragma once

#include "preload/cuda/call.h"

struct transfer {
    struct gpu_copy copy;
    uint64_t bytes;
};

struct transfer transfer_3d(const CUDA_MEMCPY3D *copy);
