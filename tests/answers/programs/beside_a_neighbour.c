/* A modest program on a GPU that another process has nearly filled. */
#include "planted.h"

int main(void)
{
    void *weights = device_block(GIB);
    void *cache = device_block(2 * GIB); // cause
    if (!cache)
        return 1;
    cudaFree(cache);
    cudaFree(weights);
}
