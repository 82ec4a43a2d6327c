/* Describes a copy for the collector. Any thread. */
#pragma once

#include "preload/cuda/call.h"

struct transfer {
    struct gpu_copy copy;
    uint64_t bytes;
};

/* One side of a copy of rows and layers. */
struct side {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    size_t x, y, z, pitch, layer_rows;
};

struct transfer transfer_box(struct side to, struct side from, size_t width, size_t rows,
                             size_t layers);
/* Each takes NULL for a copy of nothing. */
struct transfer transfer_2d(const CUDA_MEMCPY2D *copy);
struct transfer transfer_3d(const CUDA_MEMCPY3D *copy);
struct transfer transfer_peer(const CUDA_MEMCPY3D_PEER *copy);
