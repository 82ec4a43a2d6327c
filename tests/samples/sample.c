/* The program behind the sample captures. It uses every kind of memory and leaves most kinds of
 * record, on the simulator with GPUSIM_CONTEXT_BYTES=400M. See README.md. */
#include <cuda.h>
#include <gpumemtrace.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MIB = 1 << 20 };

static void *hold_host(void *unused)
{
    (void)unused;
    return malloc(12345);
}

static CUdeviceptr hold_device(size_t bytes)
{
    CUdeviceptr block = 0;
    cuMemAlloc(&block, bytes);
    return block;
}

static void launch(void)
{
    CUmodule module;
    CUfunction kernel;
    cuModuleLoadData(&module, "any image");
    cuModuleGetFunction(&kernel, module, "_Z5scalePf");
    for (int i = 0; i < 3; i++)
        cuLaunchKernel(kernel, 4, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL);
}

int main(void)
{
    CUcontext context;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);

    struct gpumemtrace_session_options options = {.size = sizeof options, .spaces = "host"};
    gpumemtrace_profile_operation("window", hold_host, NULL, &options, NULL);
    void *pinned, *mapped = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CUdeviceptr managed, kept = hold_device(100ul * MIB);
    cuMemAllocHost(&pinned, MIB);
    cuMemAllocManaged(&managed, 2ul * MIB, CU_MEM_ATTACH_GLOBAL);
    gpumemtrace_track_allocation("arena", kept, 5000, 0, GPUMEMTRACE_CATEGORY_GRADIENT);
    cuMemcpyHtoD(kept, mapped, 4096);
    launch();

    uint64_t scope = 0;
    gpumemtrace_scope_start("step", &scope);
    CUdeviceptr brief = hold_device(20ul * MIB);
    cuMemFree(brief);
    cuMemFree(brief);
    hold_device(1ul << 40);
    gpumemtrace_scope_end(scope);
    return 3;
}
