/* Hooks for arrays and mipmaps. The driver reports no size for them, so it is estimated from their
 * elements, without padding. */
#include "preload/cuda/hooks/arrays.h"

#include "preload/cuda/hook.h"
#include "preload/cuda/memory.h"

/* By the formats' numbers, since older headers lack some of the names. */
static const struct format {
    unsigned first, last;
    unsigned bits;
    bool is_per_channel;
} formats[] = {
    {0x01, 0x01, 8, true},   {0x02, 0x02, 16, true},  {0x03, 0x03, 32, true},  /* unsigned */
    {0x08, 0x08, 8, true},   {0x09, 0x09, 16, true},  {0x0a, 0x0a, 32, true},  /* signed */
    {0x10, 0x10, 16, true},  {0x20, 0x20, 32, true},  {0x50, 0x50, 32, false}, /* float, packed */
    {0xc0, 0xc2, 8, true},   {0xc3, 0xc5, 16, true},                           /* normalised */
    {0xc6, 0xc8, 8, true},   {0xc9, 0xcb, 16, true},  /* the same, signed */
    {0x91, 0x92, 4, false},  {0x93, 0x96, 8, false},  /* BC1 to BC3 */
    {0x97, 0x98, 4, false},  {0x99, 0x9e, 8, false},  /* BC4 to BC7 */
    {0xb0, 0xb0, 12, false}, {0x9f, 0xa1, 24, false}, /* YUV 4:2:0 */
    {0xa2, 0xa2, 16, false}, {0xa5, 0xa5, 16, false}, /* YUV 4:2:2 */
    {0xb2, 0xb2, 24, false}, {0xb4, 0xb4, 24, false}, {0xb1, 0xb1, 64, false}, /* YUV 4:4:4 */
    {0xb3, 0xb3, 48, false}, {0xb5, 0xb5, 48, false},
};

static unsigned element_bits(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    enum { USUAL_BITS = 32 };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (shape->Format >= formats[i].first && shape->Format <= formats[i].last)
            return formats[i].bits * (formats[i].is_per_channel ? shape->NumChannels : 1);
    return USUAL_BITS;
}

size_t array_element_bytes(CUarray array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    return DRIVER(cuArray3DGetDescriptor_v2, &shape, array) == CUDA_SUCCESS
               ? (element_bits(&shape) + 7) / 8
               : 1;
}

static uint64_t at_least_one(uint64_t extent)
{
    return extent ? extent : 1;
}

/* The driver clamps the levels to those that the extents allow. */
static uint64_t estimate(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    if (shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        return 0;
    bool has_layers = shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    uint64_t layers = has_layers ? at_least_one(shape->Depth) : 1;
    uint64_t width = shape->Width, height = shape->Height, depth = has_layers ? 0 : shape->Depth;
    uint64_t elements = 0;
    for (unsigned level = 0; level < at_least_one(levels) && (width | height | depth); level++) {
        elements += at_least_one(width) * at_least_one(height) * at_least_one(depth) * layers;
        width /= 2, height /= 2, depth /= 2;
    }
    return (elements * element_bits(shape) + 7) / 8;
}

static void report_array(struct call *call, enum origin origin, uint64_t handle,
                         const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    if (handle || call->result == CUDA_ERROR_OUT_OF_MEMORY)
        report_context_allocation(call, (struct request){handle, estimate(shape, levels), origin,
                                                         .location.kind = KIND_DEVICE,
                                                         .is_estimated = true});
}

static void report_flat_array(struct call *call, uint64_t handle, const CUDA_ARRAY_DESCRIPTOR *flat)
{
    if (handle || call->result == CUDA_ERROR_OUT_OF_MEMORY)
        report_array(call, ORIGIN_ARRAY, handle,
                     &(CUDA_ARRAY3D_DESCRIPTOR){flat->Width, flat->Height, .Format = flat->Format,
                                                .NumChannels = flat->NumChannels},
                     1);
}

// clang-format off
HOOK(cuArrayCreate, _v2, 3020, (CUarray *out, const CUDA_ARRAY_DESCRIPTOR *shape), (out, shape),
    begin_allocation(call), report_flat_array(call, OUTPUT(out), shape))
HOOK(cuArray3DCreate, _v2, 3020, (CUarray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape), (out, shape),
    begin_allocation(call), report_array(call, ORIGIN_ARRAY, OUTPUT(out), shape, 1))
HOOK(cuArrayDestroy, , 2000, (CUarray array), (array),
    begin_free(call, ORIGIN_ARRAY, WORD(array)), end_release(call))
HOOK(cuMipmappedArrayCreate, , 5000,
    (CUmipmappedArray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels),
    (out, shape, levels),
    begin_allocation(call), report_array(call, ORIGIN_MIPMAP, OUTPUT(out), shape, levels))
HOOK(cuMipmappedArrayDestroy, , 5000, (CUmipmappedArray mipmap), (mipmap),
    begin_free(call, ORIGIN_MIPMAP, WORD(mipmap)), end_release(call))
// clang-format on
