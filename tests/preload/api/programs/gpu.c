/* The API over CUDA's driver. */
#include "tests/preload/api/programs/cases.h"
#include "tests/preload/api/programs/traps.h"

#include <cuda.h>
#include <signal.h>

static char host_buffer[4096];

static void use_device(int device)
{
    CUcontext context;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, device));
    OK(cuCtxSetCurrent(context));
}

static CUdeviceptr allocate(size_t bytes)
{
    CUdeviceptr block;
    OK(cuMemAlloc(&block, bytes));
    return block;
}

static void launch(const char *name, int times)
{
    CUmodule module;
    CUfunction function;
    OK(cuModuleLoadData(&module, "image"));
    OK(cuModuleGetFunction(&function, module, name));
    while (times--)
        OK(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL));
}

static void two_devices(void)
{
    uint64_t scope = open_scope("step");
    use_device(0);
    OK(cuMemFree(allocate(8 * MIB)));
    allocate(3 * MIB);
    use_device(1);
    allocate(6 * MIB);
    EXPECT(usage_of(scope, "device:0").peak_bytes, 8 * MIB);
    EXPECT(usage_of(scope, "device:1").peak_bytes, 6 * MIB);
    EXPECT(usage_of(scope, "device").peak_bytes, 9 * MIB);
    EXPECT(stats_of("device").peak_bytes, 9 * MIB);
    launch("kernel", 2);
    {
        GPUMEMTRACE_SCOPE("greedy");
        EXPECT(cuMemAlloc(&(CUdeviceptr){0}, (size_t)1 << 50), CUDA_ERROR_OUT_OF_MEMORY);
    }
    struct gpumemtrace_probe_state probe = {.size = sizeof probe};
    OK(gpumemtrace_probe(&probe));
    printf("{\"allocations_total\": %" PRIu64 ", \"oom_total\": %" PRIu64
           ", \"max_generation_observed\": %" PRIu64 ", \"kernels_in_flight\": %" PRIu64
           ", \"kernels_total\": %" PRIu64 ", \"vram_total_bytes\": %" PRIu64 "}\n",
           probe.allocations_total, probe.oom_total, probe.max_generation_observed,
           probe.kernels_in_flight, probe.kernels_total, probe.vram_total_bytes);
    char text[4096];
    OK(gpumemtrace_integration_report(text, sizeof text));
    EXPECT(!strstr(text, "cuda hooks: active\n"), 0);
}

static void profiled(void)
{
    use_device(0);
    CUdeviceptr older = allocate(MIB);
    launch("before", 5);
    launch("both", 1);
    OK(cuMemcpyHtoD(older, host_buffer, 11));
    uint64_t session = 0;
    OK(gpumemtrace_profile_start("step", NULL, &session));
    CUdeviceptr arena = allocate(4 * MIB);
    TAKE(arena, MIB);
    launch("both", 3);
    OK(cuMemcpyHtoD(arena, host_buffer, 100));
    OK(cuMemcpyDtoH(host_buffer, arena, 20));
    struct gpumemtrace_session_report report = stop_session(session);
    EXPECT(report.peak_bytes, 5 * MIB);
    EXPECT(report.allocations, 1);
    EXPECT(report.kernels, 3);
    EXPECT(report.transfers, 2);
    EXPECT(report.transfer_bytes, 120);
    puts(report.path);
}

static uint64_t debug(void)
{
    uint64_t session = 0;
    struct gpumemtrace_session_options options = {.size = sizeof options, .trap = 1};
    OK(gpumemtrace_debug_start("check", &options, &session));
    return session;
}

APART void overrun(CUdeviceptr block)
{
    cuMemcpyHtoD(block, host_buffer, 1001);
}

static void debugged(void)
{
    signal(SIGTRAP, count_trap);
    use_device(0);
    CUdeviceptr block = allocate(1000);
    overrun(block);
    uint64_t session = debug();
    overrun(block);
    EXPECT(traps, 1);
    EXPECT(stop_session(session).errors, 1);
    overrun(block);

    OK(cuMemFree(block));
    session = debug();
    EXPECT(cuMemFree(block), CUDA_ERROR_INVALID_VALUE);
    EXPECT(traps, 2);
    EXPECT(stop_session(session).errors, 1);
}

int main(int argc, char **argv)
{
    CASE(two_devices)
    CASE(profiled)
    CASE(debugged)
    return 2;
}
