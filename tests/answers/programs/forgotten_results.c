/* A leak that is over in a few milliseconds, through the wrapper that everything uses. */
#include "planted.h"

MAIN
{
    void *weights = device_block(2 * GIB);
    for (int step = 0; step < 100; step++) {
        void *scratch = device_block(64 * MIB);
        void *result = device_block(4 * MIB); // cause
        cudaFree(scratch);
        if (IS_MENDED)
            cudaFree(result);
    }
    cudaFree(weights);
}
