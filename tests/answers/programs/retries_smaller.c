/* Healthy: it looks for the largest batch that fits, and goes on with that. */
#include "planted.h"

int main(void)
{
    void *batch = NULL;
    for (size_t bytes = 64 * GIB; !batch; bytes /= 2)
        batch = device_block(bytes); // cause
    cudaFree(device_block(MIB));
    cudaFree(batch);
}
