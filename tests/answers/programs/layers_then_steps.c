/* Healthy: it loads many equal layers through a staging block, and then works on them. */
#include "planted.h"

int main(void)
{
    void *layers[48];
    for (int i = 0; i < 48; i++) {
        void *staging = device_block(8 * MIB);
        layers[i] = device_block(64 * MIB); // cause
        cudaFree(staging);
        usleep(2000);
    }
    for (int step = 0; step < 40; step++) {
        cudaFree(device_block(32 * MIB));
        usleep(2000);
    }
    for (int i = 0; i < 48; i++)
        cudaFree(layers[i]);
}
