/* A call comes before the choice of a device, and so makes a context on GPU 0. */
#include "planted.h"

MAIN
{
    if (IS_MENDED)
        cudaSetDevice(1);
    cudaFree(NULL); // cause
    cudaSetDevice(1);
    cudaFree(device_block(GIB));
}
