/* Copies and memsets. Each is described as a CUDA_MEMCPY3D or a memset node, and moves real bytes
 * unless an array is involved. */
#include <string.h>

#include "tests/sim/driver/array.h"
#include "tests/sim/driver/stream.h"

/* One end of a copy. `first` is NULL for an array. */
struct side {
    char *first;
    size_t row_step, slice_step;
    bool on_device;
};

/* A range may run on from one mapping into the next, but not from one allocation into another. */
static CUresult check_range(CUdeviceptr address, uint64_t bytes, bool must_be_known)
{
    const struct block *block = block_overlapping(address, 1);
    if (!block)
        return must_be_known || !address || address_is_ours(address) ? CUDA_ERROR_INVALID_VALUE
                                                                     : CUDA_SUCCESS;
    REQUIRE(block->origin != ORIGIN_GRAPH || block->site, INVALID_VALUE);
    uint64_t inside = block->address + block->bytes - address;
    if (bytes <= inside)
        return CUDA_SUCCESS;
    REQUIRE(block->origin == ORIGIN_MAPPING, INVALID_VALUE);
    return check_range(address + inside, bytes - inside, true);
}

static CUresult locate(struct side *side, const CUDA_MEMCPY3D *copy, CUmemorytype type,
                       CUdeviceptr address, CUarray array)
{
    if (type == CU_MEMORYTYPE_ARRAY) {
        side->on_device = true;
        return object_is(array, &arrays) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    }
    uint64_t span = (copy->Depth - 1) * side->slice_step + (copy->Height - 1) * side->row_step +
                    copy->WidthInBytes;
    TRY(check_range(address, span, type == CU_MEMORYTYPE_DEVICE));
    const struct block *block = block_overlapping(address, 1);
    side->first = (char *)address;
    side->on_device =
        type == CU_MEMORYTYPE_UNIFIED ? block && !block->on_host : type == CU_MEMORYTYPE_DEVICE;
    return CUDA_SUCCESS;
}

#define LOCATE(side, copy, end)                                                             \
    ((side)->row_step = (copy)->end##Pitch,                                                 \
     (side)->slice_step = (copy)->end##Pitch * (copy)->end##Height,                         \
     locate(side, copy, (copy)->end##MemoryType,                                            \
            ((copy)->end##MemoryType == CU_MEMORYTYPE_HOST ? (CUdeviceptr)(copy)->end##Host \
                                                           : (copy)->end##Device) +         \
                (copy)->end##Z * (side)->slice_step + (copy)->end##Y * (side)->row_step +   \
                (copy)->end##XInBytes,                                                      \
            (copy)->end##Array))

static void count_transfer(enum transfer transfer, uint64_t bytes)
{
    ledger.transfers[transfer].count++;
    ledger.transfers[transfer].bytes += bytes;
}

CUresult copy_run(const CUDA_MEMCPY3D *copy)
{
    uint64_t bytes = copy->WidthInBytes * copy->Height * copy->Depth;
    if (!bytes)
        return CUDA_SUCCESS;
    struct side from = {0}, to = {0};
    TRY(LOCATE(&from, copy, src));
    TRY(LOCATE(&to, copy, dst));
    for (size_t z = 0; from.first && to.first && z < copy->Depth; z++)
        for (size_t y = 0; y < copy->Height; y++)
            memmove(to.first + z * to.slice_step + y * to.row_step,
                    from.first + z * from.slice_step + y * from.row_step, copy->WidthInBytes);
    if (from.on_device)
        count_transfer(to.on_device ? DEVICE_TO_DEVICE : DEVICE_TO_HOST, bytes);
    else
        count_transfer(to.on_device ? HOST_TO_DEVICE : HOST_TO_HOST, bytes);
    return CUDA_SUCCESS;
}

CUresult fill_run(const CUDA_MEMSET_NODE_PARAMS *fill)
{
    size_t row_bytes = fill->width * fill->elementSize;
    if (!row_bytes || !fill->height)
        return CUDA_SUCCESS;
    TRY(check_range(fill->dst, (fill->height - 1) * fill->pitch + row_bytes, true));
    for (size_t y = 0; y < fill->height; y++) {
        char *row = (char *)fill->dst + y * fill->pitch;
        if (fill->elementSize == 1)
            memset(row, (int)fill->value, row_bytes);
        else
            for (size_t x = 0; x < row_bytes; x += fill->elementSize)
                memcpy(row + x, &fill->value, fill->elementSize);
    }
    count_transfer(MEMSET, row_bytes * fill->height);
    return CUDA_SUCCESS;
}

static CUresult copy_3d(const CUDA_MEMCPY3D *copy, CUstream stream)
{
    REQUIRE(copy, INVALID_VALUE);
    return stream_submit(stream, &(struct work){CU_GRAPH_NODE_TYPE_MEMCPY, .copy = *copy});
}

#define SAME_FIELDS(end)                                                    \
    .end##XInBytes = copy->end##XInBytes, .end##Y = copy->end##Y,           \
    .end##MemoryType = copy->end##MemoryType, .end##Host = copy->end##Host, \
    .end##Device = copy->end##Device, .end##Array = copy->end##Array,       \
    .end##Pitch = copy->end##Pitch

static CUresult copy_2d(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    REQUIRE(copy, INVALID_VALUE);
    return copy_3d(&(CUDA_MEMCPY3D){SAME_FIELDS(src), SAME_FIELDS(dst), .Depth = 1,
                                    .WidthInBytes = copy->WidthInBytes, .Height = copy->Height},
                   stream);
}

static CUresult copy_3d_peer(const CUDA_MEMCPY3D_PEER *copy, CUstream stream)
{
    REQUIRE(copy, INVALID_VALUE);
    return copy_3d(&(CUDA_MEMCPY3D){SAME_FIELDS(src), SAME_FIELDS(dst), .srcZ = copy->srcZ,
                                    .dstZ = copy->dstZ, .srcHeight = copy->srcHeight,
                                    .dstHeight = copy->dstHeight, .Depth = copy->Depth,
                                    .WidthInBytes = copy->WidthInBytes, .Height = copy->Height},
                   stream);
}

#define HOST(end, pointer) .end##MemoryType = CU_MEMORYTYPE_HOST, .end##Host = pointer
#define DEVICE(end, address) .end##MemoryType = CU_MEMORYTYPE_DEVICE, .end##Device = address
#define UNIFIED(end, address) .end##MemoryType = CU_MEMORYTYPE_UNIFIED, .end##Device = address
#define ARRAY(end, array) \
    .end##MemoryType = CU_MEMORYTYPE_ARRAY, .end##Array = array, .end##XInBytes = array##_offset
#define LINEAR(to_kind, from_kind, stream)                                                  \
    copy_3d(&(CUDA_MEMCPY3D){to_kind(dst, to), from_kind(src, from), .WidthInBytes = bytes, \
                             .Height = 1, .Depth = 1},                                      \
            stream)

/* A copy's blocking and asynchronous forms, with their twins. `work` may use `stream`. */
#define EXPORT_FORMS(blocking, asynchronous, work, ...) \
    EXPORT_TWINS(blocking, _ptds, (__VA_ARGS__), ({     \
                     CUstream stream = NULL;            \
                     work;                              \
                 }))                                    \
    EXPORT_TWINS(asynchronous, _ptsz, (__VA_ARGS__, CUstream stream), work)

EXPORT_FORMS(cuMemcpy, cuMemcpyAsync, LINEAR(UNIFIED, UNIFIED, stream), CUdeviceptr to,
             CUdeviceptr from, size_t bytes)
EXPORT_FORMS(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, LINEAR(DEVICE, HOST, stream), CUdeviceptr to,
             const void *from, size_t bytes)
EXPORT_FORMS(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, LINEAR(HOST, DEVICE, stream), void *to,
             CUdeviceptr from, size_t bytes)
EXPORT_FORMS(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, LINEAR(DEVICE, DEVICE, stream), CUdeviceptr to,
             CUdeviceptr from, size_t bytes)
EXPORT_FORMS(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2, LINEAR(ARRAY, HOST, stream), CUarray to,
             size_t to_offset, const void *from, size_t bytes)
EXPORT_FORMS(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, LINEAR(HOST, ARRAY, stream), void *to,
             CUarray from, size_t from_offset, size_t bytes)
EXPORT_FORMS(cuMemcpyPeer, cuMemcpyPeerAsync,
             context_check(to_context) || context_check(from_context)
                 ? CUDA_ERROR_INVALID_CONTEXT
                 : LINEAR(DEVICE, DEVICE, stream),
             CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
             size_t bytes)
EXPORT_FORMS(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, copy_2d(copy, stream), const CUDA_MEMCPY2D *copy)
EXPORT_FORMS(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, copy_3d(copy, stream), const CUDA_MEMCPY3D *copy)
EXPORT_FORMS(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, copy_3d_peer(copy, stream),
             const CUDA_MEMCPY3D_PEER *copy)
EXPORT_TWINS(cuMemcpy2DUnaligned_v2, _ptds, (const CUDA_MEMCPY2D *copy), copy_2d(copy, NULL))
EXPORT_TWINS(cuMemcpyDtoA_v2, _ptds, (CUarray to, size_t to_offset, CUdeviceptr from, size_t bytes),
             LINEAR(ARRAY, DEVICE, NULL))
EXPORT_TWINS(cuMemcpyAtoD_v2, _ptds,
             (CUdeviceptr to, CUarray from, size_t from_offset, size_t bytes),
             LINEAR(DEVICE, ARRAY, NULL))
EXPORT_TWINS(cuMemcpyAtoA_v2, _ptds,
             (CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t bytes),
             LINEAR(ARRAY, ARRAY, NULL))

#if CUDA_VERSION >= 12080
static CUresult copy_batch(const CUdeviceptr *targets, const CUdeviceptr *sources,
                           const size_t *sizes, size_t count, CUstream stream)
{
    REQUIRE(targets && sources && sizes && count, INVALID_VALUE);
    for (size_t i = 0; i < count; i++) {
        CUdeviceptr to = targets[i], from = sources[i];
        size_t bytes = sizes[i];
        TRY(LINEAR(UNIFIED, UNIFIED, stream));
    }
    return CUDA_SUCCESS;
}

#define BATCH_PARAMETERS                                                     \
    CUdeviceptr *targets, CUdeviceptr *sources, size_t *sizes, size_t count, \
        CUmemcpyAttributes *attributes, size_t *attribute_starts, size_t attribute_count
#define BATCH                                                 \
    (attributes && attribute_starts && attribute_count        \
         ? copy_batch(targets, sources, sizes, count, stream) \
         : CUDA_ERROR_INVALID_VALUE)

EXPORT_TWINS(cuMemcpyBatchAsync, _ptsz, (BATCH_PARAMETERS, size_t *failed, CUstream stream),
             ((void)failed, BATCH))
EXPORT_TWINS(cuMemcpyBatchAsync_v2, _ptsz, (BATCH_PARAMETERS, CUstream stream), BATCH)

#define BOX_SIDE(end)                                                                            \
    .end##MemoryType = box->end.type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? CU_MEMORYTYPE_ARRAY       \
                                                                     : CU_MEMORYTYPE_UNIFIED,    \
    .end##Array = box->end.op.array.array, .end##Device = box->end.op.ptr.ptr,                   \
    .end##Pitch = (box->end.op.ptr.rowLength ? box->end.op.ptr.rowLength : extent.width) * unit, \
    .end##Height = box->end.op.ptr.layerHeight ? box->end.op.ptr.layerHeight : extent.height

static CUresult copy_boxes(const CUDA_MEMCPY3D_BATCH_OP *boxes, size_t count,
                           unsigned long long flags, CUstream stream)
{
    REQUIRE(boxes && count && !flags, INVALID_VALUE);
    for (const CUDA_MEMCPY3D_BATCH_OP *box = boxes; box < boxes + count; box++) {
        size_t unit = 1;
        const CUmemcpy3DOperand *end =
            box->src.type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? &box->src : &box->dst;
        if (end->type == CU_MEMCPY_OPERAND_TYPE_ARRAY && object_is(end->op.array.array, &arrays))
            unit = array_element_bytes(end->op.array.array);
        CUextent3D extent = box->extent;
        TRY(copy_3d(&(CUDA_MEMCPY3D){BOX_SIDE(src), BOX_SIDE(dst), .Height = extent.height,
                                     .WidthInBytes = extent.width * unit, .Depth = extent.depth},
                    stream));
    }
    return CUDA_SUCCESS;
}

EXPORT_TWINS(cuMemcpy3DBatchAsync, _ptsz,
             (size_t count, CUDA_MEMCPY3D_BATCH_OP *boxes, size_t *failed, unsigned long long flags,
              CUstream stream),
             ((void)failed, copy_boxes(boxes, count, flags, stream)))
EXPORT_TWINS(cuMemcpy3DBatchAsync_v2, _ptsz,
             (size_t count, CUDA_MEMCPY3D_BATCH_OP *boxes, unsigned long long flags,
              CUstream stream),
             copy_boxes(boxes, count, flags, stream))
#endif

static CUresult fill(CUDA_MEMSET_NODE_PARAMS parameters, CUstream stream)
{
    return stream_submit(stream, &(struct work){CU_GRAPH_NODE_TYPE_MEMSET, .fill = parameters});
}

#define FILL(pitch, height) \
    fill((CUDA_MEMSET_NODE_PARAMS){address, pitch, value, sizeof value, width, height}, stream)
#define EXPORT_MEMSETS(bits, type)                                                              \
    EXPORT_FORMS(cuMemsetD##bits##_v2, cuMemsetD##bits##Async, FILL(0, 1), CUdeviceptr address, \
                 type value, size_t width)                                                      \
    EXPORT_FORMS(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async, FILL(pitch, height),         \
                 CUdeviceptr address, size_t pitch, type value, size_t width, size_t height)

EXPORT_MEMSETS(8, unsigned char)
EXPORT_MEMSETS(16, unsigned short)
EXPORT_MEMSETS(32, unsigned)
