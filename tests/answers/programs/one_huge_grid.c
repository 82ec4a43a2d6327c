/* One request is larger than the card. */
#include "planted.h"

MAIN
{
    void *table = device_block(100 * MIB);
    size_t pieces = IS_MENDED ? 16 : 1;
    for (size_t piece = 0; piece < pieces; piece++) {
        void *grid = device_block(32 * GIB / pieces); // cause
        if (!grid)
            return 1;
        cudaFree(grid);
    }
    cudaFree(table);
}
