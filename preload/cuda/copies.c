#include "preload/cuda/copies.h"

static struct operand operand_of(struct side side, size_t width, size_t rows, size_t layers)
{
    if (side.type == CU_MEMORYTYPE_ARRAY)
        return (struct operand){.place = PLACE_ARRAY};
    uint64_t base = side.type == CU_MEMORYTYPE_HOST ? WORD(side.host) : side.device;
    enum place place = side.type == CU_MEMORYTYPE_DEVICE ? PLACE_DEVICE : PLACE_UNIFIED;
    uint64_t span = ((layers - 1) * side.layer_rows + rows - 1) * side.pitch + width;
    return (struct operand){base + (side.z * side.layer_rows + side.y) * side.pitch + side.x,
                            width && rows && layers ? span : 0,
                            side.type == CU_MEMORYTYPE_HOST ? PLACE_HOST : place};
}

struct transfer transfer_box(struct side to, struct side from, size_t width, size_t rows,
                             size_t layers)
{
    return (struct transfer){
        {.from = operand_of(from, width, rows, layers), .to = operand_of(to, width, rows, layers)},
        width * rows * layers};
}

#define SIDE(copy, end, layer, layer_rows)                                          \
    ((struct side){(copy)->end##MemoryType, (copy)->end##Host, (copy)->end##Device, \
                   (copy)->end##XInBytes, (copy)->end##Y, layer, (copy)->end##Pitch, layer_rows})
#define BOXED_3D(copy)                                                                   \
    transfer_box(SIDE(copy, dst, (copy)->dstZ, (copy)->dstHeight),                       \
                 SIDE(copy, src, (copy)->srcZ, (copy)->srcHeight), (copy)->WidthInBytes, \
                 (copy)->Height, (copy)->Depth)

struct transfer transfer_2d(const CUDA_MEMCPY2D *copy)
{
    return copy ? transfer_box(SIDE(copy, dst, 0, 0), SIDE(copy, src, 0, 0), copy->WidthInBytes,
                               copy->Height, 1)
                : (struct transfer){0};
}

struct transfer transfer_3d(const CUDA_MEMCPY3D *copy)
{
    return copy ? BOXED_3D(copy) : (struct transfer){0};
}

struct transfer transfer_peer(const CUDA_MEMCPY3D_PEER *copy)
{
    return copy ? BOXED_3D(copy) : (struct transfer){0};
}
