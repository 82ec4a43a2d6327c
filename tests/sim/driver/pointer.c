/* What the driver tells about an address. */
#include "tests/sim/driver/pool.h"

static CUresult find(CUdeviceptr address, const struct block **block)
{
    *block = block_overlapping(address, 1);
    return *block ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

#define ANSWER(attribute, type, value)      \
    case CU_POINTER_ATTRIBUTE_##attribute:  \
        *(type *)out = block ? (value) : 0; \
        return CUDA_SUCCESS

/* With `block` NULL, the answer for an address that the driver does not know. */
static CUresult answer(void *out, CUpointer_attribute attribute, const struct block *block,
                       CUdeviceptr address)
{
    REQUIRE(out, INVALID_VALUE);
    bool managed = block && block->site && block->site->space == &ledger.managed;
    switch (attribute) {
        ANSWER(CONTEXT, CUcontext, block->context);
        ANSWER(MEMORY_TYPE, unsigned, block->on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
        ANSWER(DEVICE_POINTER, CUdeviceptr, address);
        ANSWER(HOST_POINTER, CUdeviceptr, block->on_host || managed ? address : 0);
        ANSWER(BUFFER_ID, unsigned long long, block->object.id);
        ANSWER(IS_MANAGED, unsigned, managed);
        ANSWER(RANGE_START_ADDR, CUdeviceptr, block->address);
        ANSWER(RANGE_SIZE, size_t, block->bytes);
        ANSWER(MEMPOOL_HANDLE, CUmemoryPool, block->pool);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)out = block && block->device ? device_ordinal(block->device) : CU_DEVICE_INVALID;
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

CUresult cuPointerGetAttribute(void *out, CUpointer_attribute attribute, CUdeviceptr address)
{
    ENTER();
    const struct block *block;
    TRY(find(address, &block));
    return answer(out, attribute, block, address);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **out,
                                CUdeviceptr address)
{
    ENTER();
    REQUIRE(attributes && out, INVALID_VALUE);
    for (unsigned i = 0; i < count; i++)
        TRY(answer(out[i], attributes[i], block_overlapping(address, 1), address));
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *bytes, CUdeviceptr address)
{
    ENTER();
    const struct block *block = block_overlapping(address, 1);
    REQUIRE(block, NOT_FOUND);
    if (base)
        *base = block->address;
    if (bytes)
        *bytes = block->bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned flags)
{
    ENTER();
    const struct block *block;
    TRY(find((CUdeviceptr)pointer, &block));
    REQUIRE(address && flags == 0 && block->on_host, INVALID_VALUE);
    *address = (CUdeviceptr)pointer;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    ENTER();
    const struct block *block;
    TRY(find((CUdeviceptr)pointer, &block));
    REQUIRE(flags && block->on_host, INVALID_VALUE);
    *flags = block->flags;
    return CUDA_SUCCESS;
}
