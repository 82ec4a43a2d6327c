/* Built as libnccl, so that training.c's device has a second owner. */
#include <cuda.h>

void collectives_start(void);

void collectives_start(void)
{
    CUdeviceptr buffers;
    cuMemAlloc(&buffers, 512 << 20);
}
