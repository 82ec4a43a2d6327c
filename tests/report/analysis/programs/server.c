/* Holds 10 GiB of weights, warms a cache, and leaks 1 MiB for each request. It says when it has
 * served enough to be judged, and serves on until its input ends. */

#include <cuda.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum { MIB = 1 << 20, WARM_REQUESTS = 20, ENOUGH_REQUESTS = 300, PAUSE_MS = 5 };

static __attribute__((noinline)) CUdeviceptr allocate(size_t bytes)
{
    CUdeviceptr block;
    if (cuMemAlloc_v2(&block, bytes) != CUDA_SUCCESS)
        abort();
    return block;
}

#define SITE(name, bytes)                                   \
    static __attribute__((noinline)) CUdeviceptr name(void) \
    {                                                       \
        volatile CUdeviceptr block = allocate(bytes);       \
        return block;                                       \
    }
SITE(load_weights, 10240UL * MIB)
SITE(warm_cache, 16UL * MIB)
SITE(scratch, 64UL * MIB)
SITE(leak_result, MIB)

int main(void)
{
    CUcontext context;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context))
        return 1;
    load_weights();
    struct pollfd input = {.events = POLLIN};
    for (int request = 1; request <= 4000; request++) {
        if (request <= WARM_REQUESTS)
            warm_cache();
        CUdeviceptr working = scratch();
        leak_result();
        cuMemFree_v2(working);
        if (request == ENOUGH_REQUESTS) {
            puts("ready");
            fflush(stdout);
        }
        if (poll(&input, request >= ENOUGH_REQUESTS, PAUSE_MS) > 0)
            break;
    }
}
