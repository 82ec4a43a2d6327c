/* A leak makes an innocent request fail. */
#include "planted.h"

MAIN
{
    void *weights = device_block(GIB);
    for (int step = 0; step < 200; step++) {
        void *scratch = device_block(512 * MIB);
        if (!scratch)
            return 1;
        cudaFree(scratch);
        void *result = device_block((90 + step % 7) * MIB); // cause
        if (IS_MENDED)
            cudaFree(result);
    }
    cudaFree(weights);
}
