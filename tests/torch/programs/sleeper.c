/* A pluggable allocator whose memory can be dropped and made again. */
#include <cuda.h>

static struct segment {
    CUdeviceptr start;
    size_t bytes;
} segments[8], *end = segments;

static int map(const struct segment *segment)
{
    CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    return cuMemCreate(&memory, segment->bytes, &kind, 0) ||
           cuMemMap(segment->start, segment->bytes, 0, memory, 0) || cuMemRelease(memory) ||
           cuMemSetAccess(segment->start, segment->bytes, &access, 1);
}

int wake(void)
{
    int failures = 0;
    for (const struct segment *segment = segments; segment < end; segment++)
        failures += map(segment);
    return failures;
}

int doze(void)
{
    int failures = 0;
    for (const struct segment *segment = segments; segment < end; segment++)
        failures += cuMemUnmap(segment->start, segment->bytes) != CUDA_SUCCESS;
    return failures;
}

CUdeviceptr take(size_t bytes)
{
    end->bytes = bytes;
    return cuMemAddressReserve(&end->start, bytes, 0, 0, 0) || map(end) ? 0 : end++->start;
}

void give_back(void)
{
}
