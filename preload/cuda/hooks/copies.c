/* Hooks for copies, which are counted, and memsets, which are only checked. */
#include "preload/cuda/copies.h"

#include "preload/cuda/capturing.h"
#include "preload/cuda/hook.h"
#include "preload/cuda/hooks/arrays.h"
#include "preload/runtime/validation.h"

static struct transfer linear(enum place to_place, uint64_t to, enum place from_place,
                              uint64_t from, uint64_t bytes)
{
    return (struct transfer){{.from = {from, bytes, from_place}, .to = {to, bytes, to_place}},
                             bytes};
}

static struct transfer filled(CUdeviceptr to, size_t pitch, size_t width, size_t rows)
{
    return (struct transfer){
        .copy.to = {to, width && rows ? (rows - 1) * pitch + width : 0, PLACE_DEVICE}};
}

/* Before the call, while the program cannot yet have freed the memory for good reason. Under
 * capture the addresses may be those of nodes that have not run. */
static void check(const struct call *call, struct transfer transfer, CUstream stream)
{
    transfer.copy.call = call_name(call);
    if (call_is_captured(call, stream))
        return;
    PUSH_WITH(transfer.copy, GPU_TOUCH, .stack = call_stack(call));
    validation_trap();
}

static void count(const struct call *call, struct transfer transfer, CUstream stream)
{
    if (call_succeeded(call) && !call_is_captured(call, stream))
        PUSH_WITH(transfer.copy, GPU_COPY, .bytes = transfer.bytes);
}

static void for_batch(typeof(count) *act, const struct call *call, const CUdeviceptr *to,
                      const CUdeviceptr *from, const size_t *sizes, size_t copies, CUstream stream)
{
    for (size_t i = 0; i < copies && to && from && sizes; i++)
        act(call, linear(PLACE_UNIFIED, to[i], PLACE_UNIFIED, from[i], sizes[i]), stream);
}

/* CUDA_MEMCPY3D_BATCH_OP, which headers before 12.8 lack. Its extents are in elements. */
struct batch_box {
    struct batch_side {
        enum { BATCH_POINTER = 1, BATCH_ARRAY = 2 } type;
        uint64_t base; /* the pointer or the array */
        size_t row_length, layer_rows, unused;
    } from, to;
    size_t width, rows, layers;
    unsigned order, flags;
};
#if CUDA_VERSION >= 12080
_Static_assert(sizeof(struct batch_box) == sizeof(CUDA_MEMCPY3D_BATCH_OP), "the layouts differ");
#endif

static struct side side_of(const struct batch_box *box, struct batch_side side, size_t element)
{
    return (struct side){side.type == BATCH_ARRAY ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED,
                         .device = side.base,
                         .pitch = (side.row_length ? side.row_length : box->width) * element,
                         .layer_rows = side.layer_rows ? side.layer_rows : box->rows};
}

static void for_boxes(typeof(count) *act, const struct call *call, const struct batch_box *boxes,
                      size_t copies, CUstream stream)
{
    for (size_t i = 0; i < copies && boxes && call_succeeded(call); i++) {
        const struct batch_box *box = &boxes[i];
        const struct batch_side *side = box->to.type == BATCH_ARRAY ? &box->to : &box->from;
        size_t element = side->type == BATCH_ARRAY ? array_element_bytes((CUarray)side->base) : 1;
        act(call,
            transfer_box(side_of(box, box->to, element), side_of(box, box->from, element),
                         box->width * element, box->rows, box->layers),
            stream);
    }
}

// clang-format off
#define CHECK(transfer, stream) if (validation_is_on()) check(call, transfer, stream)

/* The functions below differ only in their names and parameters. The name comes without its "cu",
 * so that it survives the macros of cuda.h. */
#define COPY_HOOK(name, suffix, version, parameters, arguments, transfer) \
    TWIN_HOOK(cu##name, suffix, version, _ptds, 7000, parameters, arguments, \
        CHECK(transfer, CU_STREAM_LEGACY), count(call, transfer, CU_STREAM_LEGACY))
#define ASYNC_COPY_HOOK(name, suffix, version, parameters, arguments, transfer) \
    TWIN_HOOK(cu##name##Async, suffix, version, _ptsz, 7000, \
        (UNPACK parameters, CUstream stream), (UNPACK arguments, stream), \
        CHECK(transfer, stream), count(call, transfer, stream))
#define COPY_HOOKS(...) COPY_HOOK(__VA_ARGS__) ASYNC_COPY_HOOK(__VA_ARGS__)
#define FILL_HOOKS(name, parameters, arguments, transfer) \
    TWIN_HOOK(cu##name, _v2, 3020, _ptds, 7000, parameters, arguments, \
        CHECK(transfer, CU_STREAM_LEGACY), NOTHING) \
    TWIN_HOOK(cu##name##Async, , 3020, _ptsz, 7000, \
        (UNPACK parameters, CUstream stream), (UNPACK arguments, stream), \
        CHECK(transfer, stream), NOTHING)

COPY_HOOKS(Memcpy, , 4000, (CUdeviceptr to, CUdeviceptr from, size_t bytes), (to, from, bytes),
    linear(PLACE_UNIFIED, to, PLACE_UNIFIED, from, bytes))
COPY_HOOKS(MemcpyPeer, , 4000,
    (CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes),
    (to, to_context, from, from_context, bytes),
    linear(PLACE_DEVICE, to, PLACE_DEVICE, from, bytes))
COPY_HOOKS(MemcpyHtoD, _v2, 3020, (CUdeviceptr to, const void *from, size_t bytes),
    (to, from, bytes), linear(PLACE_DEVICE, to, PLACE_HOST, WORD(from), bytes))
COPY_HOOKS(MemcpyDtoH, _v2, 3020, (void *to, CUdeviceptr from, size_t bytes),
    (to, from, bytes), linear(PLACE_HOST, WORD(to), PLACE_DEVICE, from, bytes))
COPY_HOOKS(MemcpyDtoD, _v2, 3020, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
    (to, from, bytes), linear(PLACE_DEVICE, to, PLACE_DEVICE, from, bytes))

COPY_HOOKS(MemcpyHtoA, _v2, 3020, (CUarray to, size_t offset, const void *from, size_t bytes),
    (to, offset, from, bytes), linear(PLACE_ARRAY, 0, PLACE_HOST, WORD(from), bytes))
COPY_HOOKS(MemcpyAtoH, _v2, 3020, (void *to, CUarray from, size_t offset, size_t bytes),
    (to, from, offset, bytes), linear(PLACE_HOST, WORD(to), PLACE_ARRAY, 0, bytes))
COPY_HOOK(MemcpyDtoA, _v2, 3020, (CUarray to, size_t offset, CUdeviceptr from, size_t bytes),
    (to, offset, from, bytes), linear(PLACE_ARRAY, 0, PLACE_DEVICE, from, bytes))
COPY_HOOK(MemcpyAtoD, _v2, 3020, (CUdeviceptr to, CUarray from, size_t offset, size_t bytes),
    (to, from, offset, bytes), linear(PLACE_DEVICE, to, PLACE_ARRAY, 0, bytes))
COPY_HOOK(MemcpyAtoA, _v2, 3020,
    (CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t bytes),
    (to, to_offset, from, from_offset, bytes), linear(PLACE_ARRAY, 0, PLACE_ARRAY, 0, bytes))

COPY_HOOKS(Memcpy2D, _v2, 3020, (const CUDA_MEMCPY2D *copy), (copy), transfer_2d(copy))
COPY_HOOK(Memcpy2DUnaligned, _v2, 3020, (const CUDA_MEMCPY2D *copy), (copy), transfer_2d(copy))
COPY_HOOKS(Memcpy3D, _v2, 3020, (const CUDA_MEMCPY3D *copy), (copy), transfer_3d(copy))
COPY_HOOKS(Memcpy3DPeer, , 4000, (const CUDA_MEMCPY3D_PEER *copy), (copy), transfer_peer(copy))

TWIN_HOOK(cuMemcpyBatchAsync, , 12080, _ptsz, 12080,
    (CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t copies, void *attributes,
     size_t *firsts, size_t attribute_count, size_t *failed, CUstream stream),
    (to, from, sizes, copies, attributes, firsts, attribute_count, failed, stream),
    if (validation_is_on()) for_batch(check, call, to, from, sizes, copies, stream),
    for_batch(count, call, to, from, sizes, copies, stream))
TWIN_HOOK(cuMemcpyBatchAsync, _v2, 13000, _ptsz, 13000,
    (CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t copies, void *attributes,
     size_t *firsts, size_t attribute_count, CUstream stream),
    (to, from, sizes, copies, attributes, firsts, attribute_count, stream),
    if (validation_is_on()) for_batch(check, call, to, from, sizes, copies, stream),
    for_batch(count, call, to, from, sizes, copies, stream))
TWIN_HOOK(cuMemcpy3DBatchAsync, , 12080, _ptsz, 12080,
    (size_t copies, void *boxes, size_t *failed, unsigned long long flags, CUstream stream),
    (copies, boxes, failed, flags, stream),
    if (validation_is_on()) for_boxes(check, call, boxes, copies, stream),
    for_boxes(count, call, boxes, copies, stream))
TWIN_HOOK(cuMemcpy3DBatchAsync, _v2, 13000, _ptsz, 13000,
    (size_t copies, void *boxes, unsigned long long flags, CUstream stream),
    (copies, boxes, flags, stream),
    if (validation_is_on()) for_boxes(check, call, boxes, copies, stream),
    for_boxes(count, call, boxes, copies, stream))

FILL_HOOKS(MemsetD8, (CUdeviceptr to, uint8_t value, size_t width), (to, value, width),
    filled(to, 0, width, 1))
FILL_HOOKS(MemsetD16, (CUdeviceptr to, uint16_t value, size_t width), (to, value, width),
    filled(to, 0, width * sizeof value, 1))
FILL_HOOKS(MemsetD32, (CUdeviceptr to, uint32_t value, size_t width), (to, value, width),
    filled(to, 0, width * sizeof value, 1))
FILL_HOOKS(MemsetD2D8, (CUdeviceptr to, size_t pitch, uint8_t value, size_t width, size_t rows),
    (to, pitch, value, width, rows), filled(to, pitch, width, rows))
FILL_HOOKS(MemsetD2D16, (CUdeviceptr to, size_t pitch, uint16_t value, size_t width, size_t rows),
    (to, pitch, value, width, rows), filled(to, pitch, width * sizeof value, rows))
FILL_HOOKS(MemsetD2D32, (CUdeviceptr to, size_t pitch, uint32_t value, size_t width, size_t rows),
    (to, pitch, value, width, rows), filled(to, pitch, width * sizeof value, rows))
// clang-format on
