/* A pluggable allocator with one segment, whose memory can be dropped and made again. */
#include <cuda.h>

static CUdeviceptr start;
static size_t length;

int wake(void)
{
    CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    return cuMemCreate(&memory, length, &kind, 0) || cuMemMap(start, length, 0, memory, 0) ||
           cuMemRelease(memory) || cuMemSetAccess(start, length, &access, 1);
}

int doze(void)
{
    return cuMemUnmap(start, length);
}

CUdeviceptr take(size_t bytes)
{
    length = bytes;
    return cuMemAddressReserve(&start, bytes, 0, 0, 0) || wake() ? 0 : start;
}

void give_back(void)
{
}
