/* A model of many equal layers is larger than the card. Its loading repeats like a leak. */
#include "planted.h"

MAIN
{
    void *layers[60];
    for (int i = 0; i < 60; i++) {
        layers[i] = device_block((IS_MENDED ? 100 : 200) * MIB); // cause
        if (!layers[i])
            return 1;
    }
    for (int i = 0; i < 60; i++)
        cudaFree(layers[i]);
}
