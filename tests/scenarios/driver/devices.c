/* Opening devices, and the small steps that several scenarios take. */
#include "tests/scenarios/driver/scenario.h"

/* PTX, so that any real device can compile it. */
const char kernel_image[] = ".version 7.0\n.target sm_52\n.address_size 64\n"
                            ".visible .entry _ZN4demo5scaleIfEEvv() { ret; }\n"
                            ".visible .entry plain_kernel() { ret; }\n";
const char *const kernel_names[KERNELS] = {"_ZN4demo5scaleIfEEvv", "plain_kernel"};

static struct gpu gpus[BOOK_DEVICES];

static void open_device(struct gpu *gpu, int device)
{
    cu.permit_context();
    OK(cu.DevicePrimaryCtxRetain(&gpu->context, device));
    OK(cu.CtxSetCurrent(gpu->context));
    OK(cu.StreamCreate(&gpu->stream, CU_STREAM_NON_BLOCKING));
    CUmodule module;
    OK(cu.ModuleLoadData(&module, kernel_image));
    for (int i = 0; i < KERNELS; i++)
        OK(cu.ModuleGetFunction(&gpu->kernels[i], module, kernel_names[i]));
    if (gpu->pool)
        return;
    CUmemAllocationProp place = physical_properties(device);
    CUmemPoolProps properties = {.allocType = place.type, .location = place.location};
    OK(cu.MemPoolCreate(&gpu->pool, &properties));
    OK(cu.MemPoolSetAttribute(gpu->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                              &(uint64_t){UINT64_MAX}));
}

struct gpu *use_device(int device)
{
    struct gpu *gpu = &gpus[device];
    if (!gpu->context)
        open_device(gpu, device);
    OK(cu.CtxSetCurrent(gpu->context));
    return gpu;
}

void raise_generation(int device)
{
    if (++gpus[device].generation > book_counts.max_generation_observed)
        book_counts.max_generation_observed = gpus[device].generation;
}

void reset_device(int device)
{
    OK(cu.DevicePrimaryCtxReset(device));
    open_device(&gpus[device], device);
    raise_generation(device);
}

void launch(CUfunction function, CUstream stream)
{
    OK(cu.LaunchKernel(function, 4, 2, 1, 64, 1, 1, 256, stream, NULL, NULL));
}

void note_free_bytes(const char *name)
{
    size_t free, total;
    OK(cu.MemGetInfo(&free, &total));
    book_note(name, free);
}

void run_out_of_memory(size_t bytes)
{
    CUdeviceptr address;
    FAILS(OUT_OF_MEMORY, cu.MemAlloc(&address, bytes));
    book_counts.oom_total++;
}

CUmemAllocationProp physical_properties(int device)
{
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device}};
}

/* The graph is destroyed at once: the executable must not need it. */
CUgraphExec end_capture(CUstream stream, unsigned flags)
{
    CUgraph graph;
    CUgraphExec executable;
    OK(cu.StreamEndCapture(stream, &graph));
    OK(cu.GraphInstantiateWithFlags(&executable, graph, flags));
    OK(cu.GraphDestroy(graph));
    return executable;
}
