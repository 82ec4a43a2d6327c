/* Scenarios on kernels and transfers, and on the moments at which the driver must not be called. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/scenarios/driver/scenario.h"

static void launch_in_every_way(const struct gpu *gpu)
{
    CUfunction scale = gpu->kernels[KERNEL_SCALE];
    launch(scale, gpu->stream);
    OK(cu.LaunchCooperativeKernel(scale, 4, 2, 1, 64, 1, 1, 256, gpu->stream, NULL));
    CUlaunchConfig config = {4, 2, 1, 64, 1, 1, 256, gpu->stream, NULL, 0};
    OK(cu.LaunchKernelEx(&config, scale, NULL, NULL));
    CUlibrary library;
    CUkernel kernel;
    OK(cu.LibraryLoadData(&library, kernel_image, NULL, NULL, 0, NULL, NULL, 0));
    OK(cu.LibraryGetKernel(&kernel, library, kernel_names[KERNEL_SCALE]));
    launch((CUfunction)kernel, gpu->stream);
    REFUSED(cu.LaunchKernel(scale, 0, 0, 0, 0, 0, 0, 0, gpu->stream, NULL, NULL));
    book_counts.kernels_total += 4;
}

static void launch_times(int times, const struct gpu *gpu, CUstream stream)
{
    for (int i = 0; i < times; i++)
        launch(gpu->kernels[KERNEL_PLAIN], stream);
    book_counts.kernels_total += times;
}

/* Each way of learning that kernels are complete covers its own power of two. */
void scenario_kernels(void)
{
    const struct gpu *gpu = use_device(0);
    launch_in_every_way(gpu);
    OK(cu.CtxSynchronize());
    CUstream streams[3];
    CUevent event;
    for (int i = 0; i < 3; i++)
        OK(cu.StreamCreate(&streams[i], CU_STREAM_NON_BLOCKING));
    OK(cu.EventCreate(&event, 0));
    launch_times(1, gpu, streams[0]);
    launch_times(2, gpu, streams[1]);
    OK(cu.EventRecord(event, streams[1]));
    launch_times(4, gpu, streams[1]);
    launch_times(8, gpu, streams[2]);
    OK(cu.StreamSynchronize(streams[0]));
    OK(cu.EventSynchronize(event));
    book_note("kernels_in_flight", cu.StreamQuery(streams[2]) == CUDA_SUCCESS ? 4 : 12);
}

void scenario_repeat_launch(void)
{
    const struct gpu *gpu = use_device(0);
    launch_times((int)number_argument(0, 1000), gpu, gpu->stream);
    OK(cu.CtxSynchronize());
}

void scenario_transfers(void)
{
    SITE();
    static char host[4096];
    CUdeviceptr first = hold_plain(0, 4096).address, second = hold_plain(0, 4096).address;
    CUdeviceptr pinned = hold_pinned(0, 4096).address;
    CUstream stream = use_device(0)->stream;
    OK(cu.MemsetD32(first, 7, 1024));
    OK(cu.MemsetD8Async(second + 96, 0, 4000, stream));
    OK(cu.MemcpyHtoD(first, host, 1));
    OK(cu.MemcpyHtoDAsync(first, (void *)pinned, 2, stream));
    OK(cu.Memcpy(first + 4092, (uintptr_t)host, 4));
    OK(cu.MemcpyDtoH(host, first, 16));
    OK(cu.MemcpyAsync(pinned, first, 32, stream));
    OK(cu.MemcpyDtoD(second, first, 64));
    OK(cu.Memcpy(second, first + 100, 128));
    OK(cu.Memcpy2D(&(CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                    .srcDevice = first,
                                    .srcPitch = 1024,
                                    .dstMemoryType = CU_MEMORYTYPE_HOST,
                                    .dstHost = host,
                                    .dstPitch = 64,
                                    .WidthInBytes = 64,
                                    .Height = 4}));
    OK(cu.CtxSynchronize());
}

/* A global capture that stays open across several polls, with earlier kernels not yet waited for.
 */
void scenario_slow_capture(void)
{
    SITE();
    hold_pooled(0, MIB);
    const struct gpu *gpu = use_device(0);
    CUstream origin, branch;
    CUevent event;
    OK(cu.StreamCreate(&origin, 0));
    OK(cu.StreamCreate(&branch, 0));
    OK(cu.EventCreate(&event, CU_EVENT_DISABLE_TIMING));
    launch_times(3, gpu, gpu->stream);
    OK(cu.StreamBeginCapture(origin, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cu.EventRecord(event, origin));
    OK(cu.StreamWaitEvent(branch, event, 0));
    for (int i = 0; i < 4; i++) {
        launch(gpu->kernels[KERNEL_SCALE], i % 2 ? branch : origin);
        launch_times(1, gpu, gpu->stream);
        usleep(150000);
    }
    OK(cu.EventRecord(event, branch));
    OK(cu.StreamWaitEvent(origin, event, 0));
    OK(cu.GraphLaunch(end_capture(origin, 0), origin));
    book_counts.kernels_total += 4;
    OK(cu.CtxSynchronize());
}

/* Enough blocks to fill any buffer, so that a profiler has to do its own work on this thread. */
static void churn_host_memory(void *unused)
{
    (void)unused;
    for (int i = 0; i < 100000; i++) {
        void *volatile block = malloc(64);
        free(block);
    }
}

void scenario_callback_and_fork(void)
{
    SITE();
    hold_plain(0, MIB);
    const struct gpu *gpu = use_device(0);
    launch_times(2, gpu, gpu->stream);
    OK(cu.LaunchHostFunc(gpu->stream, churn_host_memory, NULL));
    pid_t child = fork();
    if (child == 0) {
        churn_host_memory(NULL);
        usleep(400000);
        exit(EXIT_SUCCESS);
    }
    int status;
    if (waitpid(child, &status, 0) != child || status != 0)
        exit(EXIT_FAILURE);
    OK(cu.CtxSynchronize());
}
