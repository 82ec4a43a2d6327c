/* A modest program that MPS allows only a quarter of the GPU. */
#include "planted.h"

int main(void)
{
    void *mesh = device_block(1200 * MIB);
    void *solver = device_block(1500 * MIB); // cause
    if (!solver)
        return 1;
    cudaFree(solver);
    cudaFree(mesh);
}
