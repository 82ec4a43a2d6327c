/* Arrays and mipmaps. They take exactly their elements' bytes, with no padding, and hold no data.
 * Call only under the driver's lock. */
#pragma once

#include "tests/sim/driver/block.h"

struct CUarray_st {
    struct object object;
    CUcontext context;
    CUDA_ARRAY3D_DESCRIPTOR shape;
    unsigned levels;
    uint64_t bytes;
    struct site *site;         /* NULL for a sparse or deferred array, and for a mipmap's level. */
    struct CUarray_st *mipmap; /* Of a level. */
};

extern struct object_kind arrays, mipmaps;

size_t array_element_bytes(CUarray array);
/* Lets go of the VMM memory that was mapped into the array. */
void tiles_end_array(CUarray array);
