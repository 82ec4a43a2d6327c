/* A history is copied into a larger block at each step, so the leak is always one block. */
#include "planted.h"

MAIN
{
    void *history = NULL;
    for (size_t steps = 1; steps < 200; steps++) {
        void *longer = device_block((IS_MENDED && steps > 20 ? 20 : steps) * 32 * MIB); // cause
        if (!longer)
            return 1;
        cudaFree(history);
        history = longer;
    }
    cudaFree(history);
}
