/* The driver is asked for the same scratch block thousands of times. */
#include "planted.h"

MAIN
{
    for (int row = 0; row < 3000; row++) {
        void *scratch;
        if (IS_MENDED) {
            cudaMallocAsync(&scratch, MIB, NULL);
            cudaFreeAsync(scratch, NULL);
        } else {
            cudaMalloc(&scratch, MIB); // cause
            cudaFree(scratch);
        }
    }
}
