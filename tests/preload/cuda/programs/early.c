/* A library whose constructor runs before the profiler's, and takes device and host memory. */
#include <cuda.h>
#include <stdlib.h>

void *early_host_block;

__attribute__((constructor)) static void allocate_early(void)
{
    CUcontext context;
    CUdeviceptr block;
    early_host_block = malloc(4321);
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuMemAlloc(&block, 1234))
        abort();
}
