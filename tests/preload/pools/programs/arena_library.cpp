// Stands in for a library with a pool of its own. SPACE, CLASS and METHOD name the function that
// grows it, and TAKE is how.
#include <cstdlib>
#include <cstring>
#include <cuda_runtime_api.h>
#include <sys/mman.h>

enum Source { DEVICE, PINNED, MAPPING, HEAP };

namespace SPACE
{
struct CLASS {
    static void *METHOD(size_t bytes);
};

void *CLASS::METHOD(size_t bytes)
{
    void *arena = nullptr;
    if (TAKE == DEVICE)
        cudaMalloc(&arena, bytes);
    else if (TAKE == PINNED)
        cudaMallocHost(&arena, bytes);
    else if (TAKE == HEAP)
        arena = memset(malloc(bytes), 1, bytes);
    else
        arena = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    return arena;
}
} // namespace SPACE

extern "C" void *take(size_t bytes)
{
    return SPACE::CLASS::METHOD(bytes);
}
