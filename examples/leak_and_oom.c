/* A training loop with a planted leak: remember_result keeps a buffer from every step, until the
 * device runs out of memory. Sizes follow the memory that is free, so any GPU will do. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *driver;

/* Finds a function when it is called, so that building needs no CUDA library. */
#define CALL(function, ...) ((__typeof__(function) *)dlsym(driver, #function))(__VA_ARGS__)

static void check(CUresult result, const char *task)
{
    if (result == CUDA_SUCCESS)
        return;
    const char *error = "unknown error";
    CALL(cuGetErrorName, result, &error);
    fprintf(stderr, "cannot %s: %s\n", task, error);
    exit(1);
}

static CUdeviceptr load_weights(size_t bytes)
{
    CUdeviceptr weights;
    check(CALL(cuMemAlloc_v2, &weights, bytes), "load the weights");
    return weights;
}

static void remember_result(size_t bytes)
{
    CUdeviceptr result; /* The leak: nothing frees this. */
    check(CALL(cuMemAlloc_v2, &result, bytes), "remember a result");
}

static void train_step(size_t unit)
{
    CUdeviceptr activations;
    check(CALL(cuMemAlloc_v2, &activations, 8 * unit), "make room for the activations");
    remember_result(2 * unit);
    check(CALL(cuMemFree_v2, activations), "free the activations");
}

int main(void)
{
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        fprintf(stderr, "no CUDA driver: %s\n", dlerror());
        return 2;
    }
    CUcontext context;
    size_t free_bytes, total_bytes;
    void *batch;
    check(CALL(cuInit, 0), "start CUDA");
    check(CALL(cuDevicePrimaryCtxRetain, &context, 0), "open GPU 0");
    check(CALL(cuCtxSetCurrent, context), "use GPU 0");
    check(CALL(cuMemGetInfo_v2, &free_bytes, &total_bytes), "ask what is free");
    check(CALL(cuMemAllocHost_v2, &batch, 32 << 20), "pin the batch");

    size_t unit = free_bytes / 65;
    CUdeviceptr weights = load_weights(16 * unit);
    for (int step = 0; step < 100; step++)
        train_step(unit);
    check(CALL(cuMemFree_v2, weights), "free the weights");
    check(CALL(cuMemFreeHost, batch), "free the batch");
    return 0;
}
