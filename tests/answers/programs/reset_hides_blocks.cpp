// A class has no destructor, and a closing reset hides that.
#include "planted.h"

struct Mesh {
    void *vertices;
    explicit Mesh(size_t count)
    {
        vertices = device_block(12 * count); // cause
    }
};

MAIN
{
    Mesh terrain(10 * MIB);
    if (IS_MENDED)
        cudaFree(terrain.vertices);
    cudaDeviceReset();
}
