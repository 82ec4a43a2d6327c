/* Nearly every tensor gets its memory inside one of three functions, which PyTorch calls through
 * its PLT. We stand in front of them. Exceptions pass through. */
#include "preload/tensors/shapes.h"

#include "preload/loader/symbols.h"
#include "preload/runtime/bindings.h"
#include "preload/tensors/c10.h"

#define EMPTY_STRIDED                                                                              \
    "_ZN2at6detail21empty_strided_genericEN3c108ArrayRefIlEES3_PNS1_9AllocatorENS1_14DispatchKeyS" \
    "etENS1_10ScalarTypeE"
#define RESIZE \
    "_ZN2at6native12resize_cuda_ERKNS_6TensorEN3c108ArrayRefIlEESt8optionalINS4_12MemoryFormatEE"

/* c10::IntArrayRef */
struct sizes {
    const int64_t *items;
    size_t count;
};

EXPORT struct torch_tensor *empty_generic(struct torch_tensor *made, struct sizes sizes,
                                          void *allocator, uint64_t keys, int8_t dtype,
                                          uint16_t format) __asm__(EMPTY_GENERIC);
EXPORT struct torch_tensor *empty_strided(struct torch_tensor *made, struct sizes sizes,
                                          struct sizes strides, void *allocator, uint64_t keys,
                                          int8_t dtype) __asm__(EMPTY_STRIDED);
EXPORT const struct torch_tensor *resize(const struct torch_tensor *tensor, struct sizes sizes,
                                         uint16_t format) __asm__(RESIZE);

static atomic_bool are_seen;
/* A copy, since an exception leaves it set after its source is gone. */
static __thread struct tensor_shape making;
static __thread bool is_making;
/* An operator often makes its result with no elements, and then resizes it. */
static __thread struct {
    const struct tensor_impl *impl;
    int8_t dtype;
} last_hollow;

static void begin(struct sizes sizes, int dtype)
{
    if (!atomic_load_explicit(&are_seen, memory_order_relaxed))
        are_seen = true;
    making.dtype = dtype;
    making.rank = sizes.count <= MAX_RANK ? (int)sizes.count : UNKNOWN_RANK;
    for (int i = 0; i < making.rank; i++)
        making.sizes[i] = sizes.items[i];
    is_making = true;
}

static struct torch_tensor *end(struct torch_tensor *made, int8_t dtype)
{
    if (is_making || last_hollow.impl == made->impl)
        last_hollow = (typeof(last_hollow)){made->impl, dtype};
    is_making = false;
    return made;
}

struct torch_tensor *empty_generic(struct torch_tensor *made, struct sizes sizes, void *allocator,
                                   uint64_t keys, int8_t dtype, uint16_t format)
{
    typeof(empty_generic) *real = bindings_get(EMPTY_GENERIC, __builtin_return_address(0));
    begin(sizes, dtype);
    return end(real(made, sizes, allocator, keys, dtype, format), dtype);
}

struct torch_tensor *empty_strided(struct torch_tensor *made, struct sizes sizes,
                                   struct sizes strides, void *allocator, uint64_t keys,
                                   int8_t dtype)
{
    typeof(empty_strided) *real = bindings_get(EMPTY_STRIDED, __builtin_return_address(0));
    begin(sizes, dtype);
    return end(real(made, sizes, strides, allocator, keys, dtype), dtype);
}

const struct torch_tensor *resize(const struct torch_tensor *tensor, struct sizes sizes,
                                  uint16_t format)
{
    typeof(resize) *real = bindings_get(RESIZE, __builtin_return_address(0));
    begin(sizes, tensor->impl == last_hollow.impl ? last_hollow.dtype : UNKNOWN_DTYPE);
    tensor = real(tensor, sizes, format);
    is_making = false;
    return tensor;
}

bool shapes_are_seen(void)
{
    return atomic_load_explicit(&are_seen, memory_order_relaxed);
}

struct tensor_shape shapes_take(uint64_t bytes)
{
    uint64_t elements = is_making;
    is_making = false;
    for (int i = 0; i < making.rank; i++)
        if (making.sizes[i] < 0 || __builtin_mul_overflow(elements, making.sizes[i], &elements))
            elements = 0;
    /* What does not fit is left over from a call that PyTorch rejected. */
    return elements && elements <= bytes ? making
                                         : (struct tensor_shape){UNKNOWN_DTYPE, UNKNOWN_RANK, {0}};
}
