/* client SESSION_FILE: calls every function and macro of the release's header, on the simulator,
 * and holds the answers against its own arithmetic. */
#include "gpumemtrace.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB (UINT64_C(1) << 20)
#define GUARD UINT64_C(0x5a5a5a5a5a5a5a5a)

#define EXPECT(condition) expect(condition, #condition, __LINE__)
/* A struct with a word after it, which a library that knows a longer struct must leave alone. */
#define GUARDED(type, name) \
    struct {                \
        struct type it;     \
        uint64_t guard;     \
    } name = {{.size = sizeof(struct type)}, GUARD}

static void expect(int holds, const char *condition, int line)
{
    if (holds)
        return;
    printf("client.c:%d: %s\n", line, condition);
    exit(1);
}

static CUdeviceptr allocate(uint64_t bytes)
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
    cuModuleGetFunction(&kernel, module, "scale");
    cuLaunchKernel(kernel, 4, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL);
    cuCtxSynchronize();
}

static void use_scopes(void)
{
    GPUMEMTRACE_SCOPE("outer");
    GPUMEMTRACE_LOGGED_SCOPE("logged", "leaving the block");
    allocate(2 * MIB);
    uint64_t scope = 0;
    EXPECT(gpumemtrace_scope_start("step", &scope) == 0);
    cuMemFree(allocate(16 * MIB));
    allocate(4 * MIB);

    GUARDED(gpumemtrace_usage, usage);
    EXPECT(gpumemtrace_scope_read(scope, "device", &usage.it) == 0 && usage.guard == GUARD);
    EXPECT(usage.it.peak_bytes == 18 * MIB && usage.it.peak_increase_bytes == 16 * MIB);
    EXPECT(usage.it.delta_bytes == 4 * MIB && usage.it.live_bytes == 6 * MIB);
    EXPECT(gpumemtrace_scope_reset_peak(scope) == 0);
    EXPECT(gpumemtrace_scope_read(scope, "device:0", &usage.it) == 0);
    EXPECT(usage.it.peak_bytes == 6 * MIB);
    EXPECT(gpumemtrace_scope_read(scope, "no such space", &usage.it) == -EINVAL);
    EXPECT(gpumemtrace_scope_info(scope, "half way") == 0);
    EXPECT(gpumemtrace_scope_end(scope) == 0);
    EXPECT(gpumemtrace_scope_end(scope) == -ENOENT);
}

static void use_a_pool(void)
{
    for (int category = GPUMEMTRACE_CATEGORY_NONE; category <= GPUMEMTRACE_CATEGORY_OTHER;
         category++)
        EXPECT(gpumemtrace_track_allocation("arena", 1 + category, 100 << category, 0, category) ==
               0);
    EXPECT(gpumemtrace_track_deallocation("arena", 1) == 0);
    EXPECT(gpumemtrace_track_allocation("heap", 1, 50, GPUMEMTRACE_NO_DEVICE,
                                        GPUMEMTRACE_CATEGORY_NONE) == 0);
}

static void use_queries(void)
{
    GUARDED(gpumemtrace_stats, stats);
    EXPECT(gpumemtrace_memory_stats("pool:arena", &stats.it) == 0 && stats.guard == GUARD);
    EXPECT(stats.it.live_bytes == 6200 && stats.it.peak_bytes == 6300 && stats.it.live_blocks == 5);
    EXPECT(stats.it.allocations == 6 && stats.it.frees == 1 && stats.it.free_ratio == 1.0 / 6);
    EXPECT(!stats.it.is_sampled);

    launch();
    allocate(1024 * 1024 * MIB);
    GUARDED(gpumemtrace_probe_state, probe);
    EXPECT(gpumemtrace_probe(&probe.it) == 0 && probe.guard == GUARD);
    EXPECT(probe.it.allocations_total == 3 && probe.it.oom_total == 1);
    EXPECT(probe.it.kernels_total == 1 && probe.it.kernels_in_flight == 0);
    EXPECT(probe.it.max_generation_observed == 0);
    EXPECT(probe.it.vram_total_bytes == 16384 * MIB && probe.it.vram_free_bytes < 16384 * MIB);

    char name[80], text[8192];
    int result, known = 0;
    for (size_t number = 0; (result = gpumemtrace_space_name(number, name, sizeof name)) == 0;
         number++)
        known += strcmp(name, "device:0") == 0 || strcmp(name, "pool:arena") == 0;
    EXPECT(result == -ENOENT && known == 2);
    EXPECT(gpumemtrace_integration_report(text, 8) == -ERANGE);
    EXPECT(gpumemtrace_integration_report(text, sizeof text) == 0);
    fputs(text, stdout);
}

static void count_finding(const struct gpumemtrace_finding *finding, void *context)
{
    EXPECT(finding->size >= sizeof *finding && strstr(finding->stack, "+0x"));
    if (finding->type == GPUMEMTRACE_FINDING_ERROR)
        EXPECT(strcmp(finding->name, "double_free") == 0 && finding->count == 1);
    if (finding->type == GPUMEMTRACE_FINDING_BLOCK)
        EXPECT(strcmp(finding->name, "device:0") == 0 && finding->bytes == MIB && finding->address);
    EXPECT(finding->type <= GPUMEMTRACE_FINDING_BLOCK);
    ((int *)context)[finding->type]++;
}

static void use_a_debugging_session(const char *path)
{
    int findings[3] = {0};
    struct gpumemtrace_session_options options = {
        .size = sizeof options,
        .spaces = "device",
        .path = path,
        .time_limit_ns = UINT64_C(3600000000000),
        .short_lived_ns = UINT64_C(3600000000000),
        .min_duration_ns = 1,
        .min_peak_increase_bytes = 1,
        .trap = 0,
        .visit = count_finding,
        .context = findings,
    };
    uint64_t session = 0;
    EXPECT(gpumemtrace_debug_start("hunt", &options, &session) == 0);
    CUdeviceptr brief = allocate(32 * MIB), kept = allocate(MIB);
    cuMemcpyHtoD(kept, "four", 4);
    launch();
    cuMemFree(brief);
    cuMemFree(brief);

    GUARDED(gpumemtrace_session_report, report);
    EXPECT(gpumemtrace_session_stop(session, &report.it) == 0 && report.guard == GUARD);
    const struct gpumemtrace_session_report *it = &report.it;
    EXPECT(it->is_reported && !it->is_sampled && it->duration_ns && strcmp(it->path, path) == 0);
    EXPECT(it->peak_bytes == 39 * MIB && it->peak_increase_bytes == 33 * MIB);
    EXPECT(it->delta_bytes == MIB && it->total_bytes == 33 * MIB);
    EXPECT(it->allocations == 2 && it->frees == 1);
    EXPECT(it->mean_lifetime_ns && it->short_lived_blocks == 1);
    EXPECT(it->still_live_blocks == 1 && it->still_live_bytes == MIB);
    EXPECT(it->kernels == 1 && it->transfers == 1 && it->transfer_bytes == 4 && it->errors == 1);
    EXPECT(it->size_histogram[20] == 1 && it->size_histogram[25] == 1);
    EXPECT(findings[GPUMEMTRACE_FINDING_SITE] == 2 && findings[GPUMEMTRACE_FINDING_ERROR] == 1);
    EXPECT(findings[GPUMEMTRACE_FINDING_BLOCK] == 1);
}

static void *take_from_the_pool(void *argument)
{
    gpumemtrace_track_allocation("arena", 99, 7, 0, GPUMEMTRACE_CATEGORY_NONE);
    return argument;
}

static void use_profiling_sessions(void)
{
    uint64_t session = 0;
    EXPECT(gpumemtrace_profile_start("plain", NULL, &session) == 0);
    EXPECT(gpumemtrace_session_stop(session, NULL) == 0);

    struct gpumemtrace_session_options options = {.size = sizeof options, .spaces = "pool:arena"};
    struct gpumemtrace_session_report report = {.size = sizeof report};
    EXPECT(gpumemtrace_profile_operation("call", take_from_the_pool, &session, &options, &report) ==
           &session);
    EXPECT(report.is_reported && report.total_bytes == 7);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    if (!gpumemtrace_active()) {
        uint64_t scope;
        EXPECT(gpumemtrace_scope_start("step", &scope) == -ENOSYS);
        EXPECT(gpumemtrace_profile_operation("call", take_from_the_pool, argv, NULL, NULL) == argv);
        puts("not profiled");
        return 0;
    }
    CUcontext context;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    use_scopes();
    use_a_pool();
    use_queries();
    use_a_debugging_session(argv[1]);
    use_profiling_sessions();
    cuDevicePrimaryCtxRelease(0);
    return 0;
}
