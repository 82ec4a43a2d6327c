// A copy of an owner frees the block again.
#include "planted.h"

struct Buffer {
    void *data = device_block(16 * MIB);
    ~Buffer()
    {
        cudaFree(data); // cause
    }
};

MAIN
{
    Buffer first;
    Buffer second = first;
    if (IS_MENDED)
        first.data = nullptr;
}
