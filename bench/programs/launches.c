/* Prints the nanoseconds that one launch of an empty kernel takes, through the driver's look-up as
 * a CUDA runtime reaches it. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 50000, LAUNCHES_PER_BATCH = 100, VERSION = 12000 };

static void *look_up(const char *name)
{
    typeof(cuGetProcAddress) *get = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    void *function = NULL;
    if (!get || get(name, &function, VERSION, 0, NULL) != CUDA_SUCCESS || !function)
        exit(2);
    return function;
}

#define FIND(name) ((typeof(name) *)look_up(#name))

int main(void)
{
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    if (FIND(cuInit)(0) || FIND(cuDevicePrimaryCtxRetain)(&context, 0) ||
        FIND(cuCtxSetCurrent)(context) || FIND(cuModuleLoadData)(&module, "any image") ||
        FIND(cuModuleGetFunction)(&kernel, module, "empty"))
        return 2;
    typeof(cuLaunchKernel) *launch = FIND(cuLaunchKernel);
    typeof(cuStreamSynchronize) *synchronize = FIND(cuStreamSynchronize);

    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int batch = 0; batch < BATCHES; batch++) {
        for (int i = 0; i < LAUNCHES_PER_BATCH; i++)
            if (launch(kernel, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL))
                return 2;
        synchronize(NULL);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    double nanoseconds = (end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec);
    printf("%f\n", nanoseconds / BATCHES / LAUNCHES_PER_BATCH);
}
