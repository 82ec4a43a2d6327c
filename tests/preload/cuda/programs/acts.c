/* acts NAME [NUMBER]: what programs do that makes a real driver's ways matter. */
#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/sim/gpusim.h"

#define MIB ((size_t)1 << 20)
#define MUST(call)                                 \
    do {                                           \
        if (call) {                                \
            fprintf(stderr, "%s failed\n", #call); \
            exit(1);                               \
        }                                          \
    } while (0)

enum { MAX_HANDLES = 1000 };

static long number;
static CUcontext context;

static CUdeviceptr allocate(size_t bytes)
{
    CUdeviceptr block;
    MUST(cuMemAlloc(&block, bytes));
    return block;
}

static void launch(void *function)
{
    MUST(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

static CUmodule load_and_launch(const char *name)
{
    CUmodule module;
    CUfunction function;
    MUST(cuModuleLoadData(&module, "image") || cuModuleGetFunction(&function, module, name));
    launch(function);
    return module;
}

static void load_kernel(void)
{
    load_and_launch("step");
}

static void run_out_of_memory(void)
{
    CUdeviceptr block;
    MUST(cuMemAlloc(&block, (size_t)1 << 50) != CUDA_ERROR_OUT_OF_MEMORY);
}

static void use_other_devices(void)
{
    int count;
    CUcontext other;
    MUST(cuDeviceGetCount(&count));
    for (int device = 1; device < count; device++)
        MUST(cuDevicePrimaryCtxRetain(&other, device));
}

static CUresult create(CUmemGenericAllocationHandle *handle, size_t bytes, int device)
{
    CUmemAllocationProp wanted = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
    return cuMemCreate(handle, bytes, &wanted, 0);
}

static int export(CUmemGenericAllocationHandle handle)
{
    int descriptor;
    MUST(cuMemExportToShareableHandle(&descriptor, handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                      0));
    return descriptor;
}

static void odd_blocks(void)
{
    CUdeviceptr blocks[60];
    for (size_t i = 0; i < 60; i++)
        blocks[i] = allocate(i % 3 ? 1 + i * 9001 : 3 * MIB + i * 70001);
    for (size_t i = 0; i < 60; i += 2)
        MUST(cuMemFree(blocks[i]));
}

static void load_kernels(void)
{
    for (long i = 0; i < number; i++)
        load_kernel();
    allocate(2 * MIB);
}

static void load_in_every_way(void)
{
    CUlibrary library;
    CUmodule module;
    CUkernel kernels[3];
    CUfunction functions[5];
    MUST(cuLibraryLoadData(&library, "image", NULL, NULL, 0, NULL, NULL, 0));
    MUST(cuModuleLoadData(&module, "image"));
    MUST(cuLibraryEnumerateKernels(kernels, 3, library));
    MUST(cuModuleEnumerateFunctions(functions, 5, module));
    for (int i = 1; i < 5; i++)
        MUST(cuModuleGetFunction(&functions[i], module, &"abcde"[i]) ||
             (i < 3 && cuLibraryGetKernel(&kernels[i], library, &"xyz"[i])));
    int answer;
    MUST(cuKernelGetAttribute(&answer, 0, kernels[1], 0));
    MUST(cuKernelSetAttribute(0, 0, kernels[2], 0));
    MUST(cuFuncGetAttribute(&answer, 0, functions[1]) || cuFuncSetAttribute(functions[2], 0, 0));
    MUST(cuOccupancyMaxActiveBlocksPerMultiprocessor(&answer, functions[3], 32, 0));
    MUST(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&answer, functions[4], 32, 0, 0));
    for (int i = 0; i < 5; i++) {
        launch(functions[i]);
        launch(kernels[i % 3]);
    }
}

static void reuse_memory(void)
{
    for (long i = 0; i < number; i++)
        MUST(cuMemFree(allocate((1 + i % 3) * 2 * MIB)));
}

/* Prints its own length in seconds. */
static void ask_for_every_poll(void)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < number; i++) {
        CUcontext extra;
        allocate(2 * MIB);
        load_kernel();
        run_out_of_memory();
        MUST(cuDevicePrimaryCtxRetain(&extra, 1) || cuDevicePrimaryCtxRelease(1));
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
}

static void wait_for_stall(void)
{
    while (!gpusim_stalled_threads())
        usleep(1000);
}

/* Each call returns while our thread still hangs. */
static void work_past(const char *stalled)
{
    CUmemoryPool pool;
    CUdeviceptr block;
    CUcontext other;
    MUST(cuDeviceGetDefaultMemPool(&pool, 0));
    gpusim_stall(stalled);
    load_kernel();
    wait_for_stall();
    load_kernel();
    MUST(cuMemFree(allocate(8 * MIB)));
    MUST(cuMemAllocAsync(&block, MIB, NULL) || cuMemFreeAsync(block, NULL));
    run_out_of_memory();
    MUST(cuDevicePrimaryCtxRetain(&other, 0) || cuDevicePrimaryCtxRelease(0));
    MUST(cuDevicePrimaryCtxRetain(&other, 1) || cuCtxSynchronize());
    MUST(gpusim_stalled_threads() != 1);
    gpusim_stall(NULL);
}

static void outlast_a_stall(void)
{
    static const char *const calls[] = {"cuMemGetInfo_v2", "cuMemPoolGetAttribute", "cuEventQuery",
                                        "nvmlDeviceGetComputeRunningProcesses_v2"};
    work_past(calls[number]);
}

static void *end_stall_soon(void *unused)
{
    usleep(100 * 1000);
    gpusim_stall(NULL);
    return unused;
}

static void load_after_a_stall(void)
{
    gpusim_stall("cuMemGetInfo_v2");
    wait_for_stall();
    usleep(400 * 1000);
    gpusim_stall(NULL);
    for (int i = 0; i < 100; i++, usleep(1000))
        load_kernel();
}

static void *set_a_peak(void *unused)
{
    MUST(cuCtxSetCurrent(context));
    allocate(2 * MIB);
    return unused;
}

static void load_after_a_stall_at_a_peak(void)
{
    pthread_t thread;
    gpusim_stall("cuMemGetInfo_v2");
    MUST(pthread_create(&thread, NULL, set_a_peak, NULL));
    wait_for_stall();
    usleep(400 * 1000);
    gpusim_stall(NULL);
    MUST(pthread_join(thread, NULL));
    load_kernels();
}

/* The second module's function gets the first's handle. */
static void reload_while_times_are_read(void)
{
    gpusim_stall("cuEventQuery");
    CUmodule module = load_and_launch("first");
    wait_for_stall();
    MUST(cuModuleUnload(module));
    load_and_launch("second");
    gpusim_stall(NULL);
    MUST(cuCtxSynchronize());
}

/* A neighbour moves with each synchronize. */
static void peak_after_torn_lists(void)
{
    gpusim_stall("nvmlDeviceGetGraphicsRunningProcesses_v2");
    wait_for_stall();
    MUST(cuCtxSynchronize());
    gpusim_stall(NULL);
    usleep(100 * 1000);
    allocate(2 * MIB);
}

static void die_of_a_neighbour(void)
{
    use_other_devices();
    MUST(cuCtxSynchronize());
    run_out_of_memory();
    gpusim_write_ledger();
    _exit(0);
}

static void synchronize_beside_managed_memory(void)
{
    CUdeviceptr block;
    MUST(cuMemAllocManaged(&block, 4096 * MIB, CU_MEM_ATTACH_GLOBAL));
    for (long i = 0; i < number; i++, usleep(20 * 1000))
        MUST(cuCtxSynchronize());
}

static void reset_during_a_poll(void)
{
    pthread_t thread;
    gpusim_stall("cuMemGetInfo_v2");
    wait_for_stall();
    MUST(pthread_create(&thread, NULL, end_stall_soon, NULL));
    MUST(cuDevicePrimaryCtxReset(0) || pthread_join(thread, NULL));
}

/* As NCCL does. With a number, it is the child, and that is the descriptor. */
static void import_from_a_peer(void)
{
    CUmemGenericAllocationHandle handle;
    if (number) {
        MUST(cuMemImportFromShareableHandle(&handle, (void *)number,
                                            CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
        usleep(500 * 1000);
        return;
    }
    char command[100];
    MUST(create(&handle, 2 * MIB, 1));
    snprintf(command, sizeof command, "/proc/%d/exe import_from_a_peer %d", getpid(),
             dup(export(handle)));
    MUST(system(command));
}

static void export_many(void)
{
    int descriptors[MAX_HANDLES];
    for (long i = 0; i < number; i++) {
        CUmemGenericAllocationHandle handle;
        MUST(create(&handle, 2 * MIB, 0));
        descriptors[i] = export(handle);
        MUST(cuMemRelease(handle));
    }
    for (long i = 0; i < number; i += 2)
        close(descriptors[i]);
    allocate(number * 2 * MIB);
}

static void set_peaks_beside_exports(void)
{
    export_many();
    for (int i = 0; i < 20000; i++)
        allocate(512);
}

static void unmap_the_last_hold(void)
{
    CUmemGenericAllocationHandle handle;
    CUdeviceptr range;
    use_other_devices();
    MUST(create(&handle, 1024 * MIB, 0) || cuMemAddressReserve(&range, 1024 * MIB, 0, 0, 0));
    int descriptor = export(handle);
    MUST(cuMemMap(range, 1024 * MIB, 0, handle, 0) || cuMemRelease(handle) || close(descriptor));
    MUST(cuMemUnmap(range, 1024 * MIB));
    allocate(1024 * MIB);
}

/* Creates pieces of 20 MiB until it has `wanted` or one is refused. Returns how many it has. */
static __attribute__((noinline)) int create_pieces(CUmemGenericAllocationHandle *pieces, int wanted)
{
    int count = 0;
    while (count < wanted && create(&pieces[count], 20 * MIB, 0) == CUDA_SUCCESS)
        count++;
    return count;
}

/* Keeps the given number of the pieces of a request that fails. */
static void fail_in_pieces(void)
{
    CUmemGenericAllocationHandle pieces[MAX_HANDLES];
    allocate(100 * MIB);
    for (int count = create_pieces(pieces, MAX_HANDLES); count > number;)
        MUST(cuMemRelease(pieces[--count]));
}

static void fail_in_pieces_then_retry(void)
{
    CUmemGenericAllocationHandle pieces[MAX_HANDLES];
    CUdeviceptr cache = allocate(500 * MIB);
    for (int count = create_pieces(pieces, 30); count;)
        MUST(cuMemRelease(pieces[--count]));
    MUST(cuMemFree(cache) || create_pieces(pieces, 30) != 30);
}

static void *pin_briefly(void *unused)
{
    void *block;
    MUST(cuCtxSetCurrent(context) || cuMemAllocHost(&block, 4096) || cuMemFreeHost(block));
    return unused;
}

/* As beside a data loader's thread. */
static void fail_in_pieces_while_pinning(void)
{
    CUmemGenericAllocationHandle pieces[MAX_HANDLES];
    pthread_t thread;
    int count = 0;
    allocate(100 * MIB);
    for (; create_pieces(&pieces[count], 1); count++)
        MUST(pthread_create(&thread, NULL, pin_briefly, NULL) || pthread_join(thread, NULL));
    while (count)
        MUST(cuMemRelease(pieces[--count]));
}

static void pin(void)
{
    void *first, *second;
    MUST(cuMemHostAlloc(&first, 64 * MIB, 0) || cuMemAllocHost(&second, 32 * MIB));
    MUST(cuMemFreeHost(first));
}

int main(int argc, char **argv)
{
#define ACT(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } acts[] = {ACT(odd_blocks),
                ACT(load_kernels),
                ACT(load_in_every_way),
                ACT(reuse_memory),
                ACT(ask_for_every_poll),
                ACT(outlast_a_stall),
                ACT(load_after_a_stall),
                ACT(reset_during_a_poll),
                ACT(import_from_a_peer),
                ACT(export_many),
                ACT(set_peaks_beside_exports),
                ACT(fail_in_pieces),
                ACT(fail_in_pieces_then_retry),
                ACT(load_after_a_stall_at_a_peak),
                ACT(reload_while_times_are_read),
                ACT(peak_after_torn_lists),
                ACT(die_of_a_neighbour),
                ACT(synchronize_beside_managed_memory),
                ACT(unmap_the_last_hold),
                ACT(fail_in_pieces_while_pinning),
                ACT(pin)};
    number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    MUST(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
    for (size_t i = 0; argc > 1 && i < sizeof acts / sizeof *acts; i++) {
        if (strcmp(argv[1], acts[i].name) == 0) {
            acts[i].run();
            return 0;
        }
    }
    return 2;
}
