/* Takes the steps that its arguments name, such as `weights=100 launch reset`. Sizes are in MiB.
 * A request that is refused is passed over. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) ((call) == CUDA_SUCCESS ? (void)0 : (fputs(#call "\n", stderr), exit(99)))
#define STEP(name) static __attribute__((noinline)) void name(__attribute__((unused)) size_t number)

static CUdevice device;
static CUcontext own;
static CUdeviceptr blocks[64];
static int count;

static void use_device(void)
{
    CUcontext context;
    OK(cuDevicePrimaryCtxRetain(&context, device));
    OK(cuCtxSetCurrent(context));
}

STEP(gpu)
{
    device = (CUdevice)number;
    use_device();
}

STEP(weights)
{
    count += cuMemAlloc(&blocks[count], number << 20) == CUDA_SUCCESS; // weights
}

STEP(buffer)
{
    OK(cuMemAlloc(&blocks[count++], number << 20)); // buffer
}

STEP(pooled)
{
    OK(cuMemAllocAsync(&blocks[count++], number << 20, NULL));
}

STEP(pinned)
{
    void *block;
    OK(cuMemAllocHost(&block, number << 20));
    memset(block, 0, 1);
}

STEP(churn)
{
    for (size_t i = 0; i < number; i++) {
        CUdeviceptr block;
        OK(cuMemAlloc(&block, 1 << 20));
        OK(cuMemFree(block));
    }
}

STEP(release)
{
    OK(cuMemFree(blocks[--count]));
}

STEP(launch)
{
    CUmodule module;
    CUfunction kernel;
    OK(cuModuleLoadData(&module, "image"));
    OK(cuModuleGetFunction(&kernel, module, "kernel"));
    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

STEP(settle)
{
    OK(cuCtxSynchronize());
}

STEP(copy)
{
    OK(cuMemcpyHtoD(blocks[0], &number, sizeof number));
}

STEP(reset)
{
    OK(cuDevicePrimaryCtxReset(device));
}

STEP(create)
{
#if CUDA_VERSION >= 13000
    OK(cuCtxCreate(&own, NULL, 0, device));
#else
    OK(cuCtxCreate(&own, 0, device));
#endif
}

STEP(destroy)
{
    OK(cuCtxDestroy(own));
}

/* Says that it has come this far, and waits for a byte or the end of its input. */
STEP(meet)
{
    puts("here");
    fflush(stdout);
    getchar();
}

STEP(status)
{
    exit((int)number);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*take)(size_t number);
    } steps[] = {
#define X(name) {#name, name}
        X(gpu),    X(weights), X(buffer), X(pooled), X(pinned),  X(churn), X(release), X(launch),
        X(settle), X(copy),    X(reset),  X(create), X(destroy), X(meet),  X(status),
    };
    OK(cuInit(0));
    use_device();
    for (int i = 1; i < argc; i++) {
        const char *name = strsep(&argv[i], "=");
        size_t known = 0;
        while (strcmp(steps[known].name, name) != 0)
            known++;
        steps[known].take(argv[i] ? strtoul(argv[i], NULL, 10) : 0); // step
    }
    return 0;
}
