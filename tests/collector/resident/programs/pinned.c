/* Pins 64 MiB of CUDA's and 32 MiB of malloc's, says "ready", and waits for its input to end. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GIVEN_BYTES = 64 << 20, OWN_BYTES = 32 << 20 };

static void *given, *own;

int main(void)
{
    own = aligned_alloc(4096, OWN_BYTES);
    if (cudaMallocHost(&given, GIVEN_BYTES) || cudaHostRegister(own, OWN_BYTES, 0))
        return 1;
    memset(given, 1, GIVEN_BYTES);
    memset(own, 1, OWN_BYTES);
    puts("ready");
    fflush(stdout);
    return getchar() != EOF;
}
