/* Uses of the driver that few programs make. The argument names one. */
#include <cuda.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) ((call) ? (fprintf(stderr, "failed: %s\n", #call), exit(1)) : (void)0)
enum { MIB = 1 << 20 };

static CUdeviceptr block;

static void begin(void)
{
    CUcontext context;
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
}

static void both_routes(void)
{
    begin();
    MUST(cuMemAlloc(&block, 100));
    typeof(&cuMemAlloc) found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
    MUST(found(&block, 20));
    MUST(cuGetProcAddress("cuMemAlloc", (void **)&found, 12000, 0, NULL));
    MUST(found(&block, 3));
}

static void *outlive_main(void *argument)
{
    usleep(50000);
    return argument;
}

static void end_main_thread(void)
{
    both_routes();
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, outlive_main, NULL));
    pthread_exit(NULL);
}

static void release_context(void)
{
    MUST(cuDevicePrimaryCtxRelease(0));
}

/* As NVIDIA's runtime does. */
static void release_at_exit(void)
{
    MUST(atexit(release_context));
    both_routes();
}

static void release_one_of_two(void)
{
    both_routes();
    begin();
    release_context();
    MUST(cuMemAlloc(&block, 4000));
    release_context();
}

static void wait_for(pid_t child)
{
    int status;
    MUST(waitpid(child, &status, 0) != child || status);
}

static void fork_then_use(void)
{
    MUST(cuMemAlloc(&block, 1) != CUDA_ERROR_NOT_INITIALIZED);
    pid_t child = fork();
    if (child)
        return wait_for(child);
    MUST(cuInit(0));
    both_routes();
}

/* Polls go to NVML whenever the driver's figure has moved, as it does at each synchronize here. */
static sigset_t jam_nvml(int level)
{
    sigset_t stuck;
    MUST(sigemptyset(&stuck) || sigaddset(&stuck, SIGUSR1) || sigprocmask(SIG_BLOCK, &stuck, NULL));
    both_routes();
    MUST(cuMemFree(block));
    *(_Atomic int *)dlsym(dlopen("libnvidia-ml.so.1", RTLD_NOW), "is_stuck") = level;
    MUST(cuCtxSynchronize());
    return stuck;
}

static void jam_the_last_poll(void)
{
    jam_nvml(2);
}

static void outlast_a_stuck_poll(void)
{
    sigset_t stuck = jam_nvml(1);
    MUST(sigwaitinfo(&stuck, NULL) != SIGUSR1);
    MUST(cuMemAlloc(&block, 1));
    pid_t child = fork();
    if (!child)
        _exit(0);
    wait_for(child);
}

/* Leaves 8 MiB that only the descriptor holds. */
static int export_and_release(void)
{
    begin();
    CUmemAllocationProp wanted = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemGenericAllocationHandle handle;
    int descriptor;
    MUST(cuMemCreate(&handle, 8 * MIB, &wanted, 0));
    MUST(cuMemExportToShareableHandle(&descriptor, handle, wanted.requestedHandleTypes, 0));
    MUST(cuMemRelease(handle));
    MUST(cuMemAlloc(&block, MIB));
    return descriptor;
}

static void export_memory(void)
{
    MUST(close(export_and_release()));
    MUST(cuMemAlloc(&block, 2 * MIB));
}

/* The number comes to name another opening of the same file, as it may with /dev/nvidiactl. */
static void reuse_descriptor(void)
{
    int descriptor = export_and_release();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    int reopened = open(path, O_RDWR);
    MUST(reopened < 0 || dup2(reopened, descriptor) < 0);
    MUST(cuMemAlloc(&block, 2 * MIB));
}

/* A long chain whose blocks never overlap in time. */
static void long_graph(void)
{
    enum { PAIRS = 300, LAUNCHES = 3 };
    begin();
    CUstream stream;
    CUgraph graph;
    CUgraphExec executable;
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 1; i <= PAIRS; i++) {
        MUST(cuMemAllocAsync(&block, i, stream));
        MUST(cuMemsetD8Async(block, 0, i, stream));
        MUST(cuMemFreeAsync(block, stream));
    }
    MUST(cuStreamEndCapture(stream, &graph));
    MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
    for (int i = 0; i < LAUNCHES; i++)
        MUST(cuGraphLaunch(executable, stream));
    cuuint64_t reserved;
    MUST(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &reserved));
    printf("%llu\n", (unsigned long long)reserved);
}

static CUgraph graph_of_kernels(const char *name, CUgraphNode *first)
{
    CUmodule module;
    CUgraph graph, child;
    CUgraphNode node;
    CUDA_KERNEL_NODE_PARAMS kernel = {.gridDimX = 1,
                                      .gridDimY = 1,
                                      .gridDimZ = 1,
                                      .blockDimX = 1,
                                      .blockDimY = 1,
                                      .blockDimZ = 1};
    MUST(cuModuleLoadData(&module, "image"));
    MUST(cuModuleGetFunction(&kernel.func, module, name));
    MUST(cuGraphCreate(&graph, 0) || cuGraphCreate(&child, 0));
    MUST(cuGraphAddKernelNode(first, graph, NULL, 0, &kernel));
    MUST(cuGraphAddKernelNode(&node, child, NULL, 0, &kernel));
    MUST(cuGraphAddChildGraphNode(&node, graph, first, 1, child));
    return graph;
}

/* Launches `old` 2 + 1 + 2 times, and `new` twice. */
static void edit_graph(void)
{
    begin();
    CUgraphNode first;
    CUgraphExec executable;
    CUgraphExecUpdateResultInfo outcome;
    MUST(cuGraphInstantiateWithFlags(&executable, graph_of_kernels("old", &first), 0));
    MUST(cuGraphLaunch(executable, NULL));
    for (unsigned is_on = 0; is_on < 2; is_on++)
        MUST(cuGraphNodeSetEnabled(executable, first, is_on) || cuGraphLaunch(executable, NULL));
    MUST(cuGraphExecUpdate(executable, graph_of_kernels("new", &first), &outcome));
    MUST(cuGraphLaunch(executable, NULL));
}

static void overrun_rows(void)
{
    enum { WIDTH = 100, ROWS = 4 };
    static char host[WIDTH * (ROWS + 1)];
    begin();
    size_t pitch;
    MUST(cuMemAllocPitch(&block, &pitch, WIDTH, ROWS, 4));
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = host,
                          .srcPitch = WIDTH,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = block,
                          .dstPitch = pitch,
                          .dstY = 1,
                          .WidthInBytes = WIDTH,
                          .Height = ROWS - 1};
    MUST(cuMemcpy2D(&copy));
    copy.Height++;
    cuMemcpy2D(&copy);
    MUST(cuMemAlloc(NULL, 1) != CUDA_ERROR_INVALID_VALUE);
    MUST(cuMemcpy2D(NULL) != CUDA_ERROR_INVALID_VALUE);
}

int main(int argc, char **argv)
{
#define CORNER(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } corners[] = {
        CORNER(both_routes),        CORNER(end_main_thread),      CORNER(release_at_exit),
        CORNER(release_one_of_two), CORNER(fork_then_use),        CORNER(export_memory),
        CORNER(long_graph),         CORNER(overrun_rows),         CORNER(edit_graph),
        CORNER(reuse_descriptor),   CORNER(outlast_a_stuck_poll), CORNER(jam_the_last_poll)};
    for (size_t i = 0; argc > 1 && i < sizeof corners / sizeof *corners; i++) {
        if (strcmp(argv[1], corners[i].name) != 0)
            continue;
        if (corners[i].run != fork_then_use)
            MUST(cuInit(0));
        corners[i].run();
    }
    return 0;
}
