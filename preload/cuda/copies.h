/* Describes and checks copies. Any thread. */
#pragma once

#include "preload/cuda/call.h"

/* Turns the check of copies and memsets on until the matching call, whatever VALIDATE says. Calls
 * nest. */
void validation_begin(void);
void validation_end(void);

struct transfer {
    struct gpu_copy copy;
    uint64_t bytes;
};

struct transfer transfer_3d(const CUDA_MEMCPY3D *copy);
