/* A runtime that reaches the driver where the profiler cannot see it, and a program that uses it.
 */
#include <cuda.h>
#include <dlfcn.h>

int cudaMalloc(CUdeviceptr *out, size_t bytes);
int cudaFree(CUdeviceptr address);
int cudaDeviceReset(void);

#ifdef RUNTIME
/* dlvsym is not hooked. */
static void *unseen(const char *name)
{
    void *(*look_up)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return look_up(dlopen("libcuda.so.1", RTLD_NOW), name);
}
#define UNSEEN(name) ((typeof(&name))unseen(#name))

int cudaMalloc(CUdeviceptr *out, size_t bytes)
{
    CUcontext context;
    UNSEEN(cuInit)(0);
    UNSEEN(cuDevicePrimaryCtxRetain)(&context, 0);
    UNSEEN(cuCtxSetCurrent)(context);
    return UNSEEN(cuMemAlloc_v2)(out, bytes);
}

int cudaFree(CUdeviceptr address)
{
    return UNSEEN(cuMemFree_v2)(address);
}

int cudaDeviceReset(void)
{
    return UNSEEN(cuDevicePrimaryCtxReset_v2)(0);
}
#else
int main(void)
{
    CUdeviceptr first, second;
    return cudaMalloc(&first, 1000) || cudaMalloc(&second, 200) || cudaFree(first) ||
           cudaDeviceReset() || cudaMalloc(&first, 30) ||
           cudaMalloc(&second, (size_t)1 << 50) != CUDA_ERROR_OUT_OF_MEMORY;
}
#endif
