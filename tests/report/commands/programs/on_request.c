/* Holds 1 GiB of device memory, and 256 MiB more for each line of its input. It prints a line when
 * it has them. */
#include <cuda.h>
#include <stdio.h>

static __attribute__((noinline)) int grow(void)
{
    CUdeviceptr block;
    return cuMemAlloc(&block, 256 << 20) != CUDA_SUCCESS;
}

int main(void)
{
    CUcontext context;
    CUdeviceptr base;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuMemAlloc(&base, 1 << 30))
        return 2;
    for (char line[8]; puts("ready"), fflush(stdout), fgets(line, sizeof line, stdin);)
        if (grow())
            return 1;
    return 0;
}
