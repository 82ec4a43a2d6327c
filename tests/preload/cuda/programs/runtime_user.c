/* A plugin that is linked with its own runtime. It asks for too much, and checks that the error
 * stays in that runtime. */
#include <stddef.h>

int cudaMalloc(void **pointer, size_t bytes);
int cudaGetLastError(void);

int use_runtime(size_t bytes)
{
    enum { OUT_OF_MEMORY = 2 };
    void *block;
    return cudaMalloc(&block, bytes) == 0 && cudaMalloc(&block, (size_t)1 << 40) == OUT_OF_MEMORY &&
           cudaGetLastError() == OUT_OF_MEMORY;
}
