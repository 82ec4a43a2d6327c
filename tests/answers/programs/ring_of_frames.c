/* Healthy: it keeps the latest frames, whose sizes differ, and frees the oldest. */
#include "planted.h"

int main(void)
{
    void *ring[32] = {0};
    for (int frame = 0; frame < 300; frame++) {
        cudaFree(ring[frame % 32]);
        ring[frame % 32] = device_block((8 + frame * 7 % 5) * MIB); // cause
        usleep(1000);
    }
    for (int i = 0; i < 32; i++)
        cudaFree(ring[i]);
}
