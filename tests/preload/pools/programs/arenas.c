/* Pools of the API on a GPU of 1 GiB. The argument chooses what they do. */
#include <cuda_runtime_api.h>
#include <errno.h>
#include <gpumemtrace.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

__attribute__((noinline)) static char *from_cuda(size_t bytes)
{
    void *block = NULL;
    cudaMalloc(&block, bytes);
    return block;
}

static void place(const char *pool, const char *block, size_t bytes)
{
    if (gpumemtrace_track_allocation(pool, (uintptr_t)block, bytes, 0, GPUMEMTRACE_CATEGORY_NONE))
        abort();
}

/* One line allocates a plain block and the segments of two pools. */
static int mixed(void)
{
    static volatile size_t count = 3;
    char *blocks[3] = {0};
    for (size_t i = 0; i < count; i++)
        blocks[i] = from_cuda((100 << i) * MIB);
    gpumemtrace_track_reserved("a", 200 * MIB, 0);
    place("a", blocks[1], 30 * MIB);
    place("b", blocks[2] + MIB, 70 * MIB);
    gpumemtrace_track_reserved("b", 400 * MIB, 0);
    place("inner", blocks[2] + 2 * MIB, 5 * MIB);
    return 0;
}

/* One pool has a part of a block. Another never says, and its block outlives its segment. */
static int partial(void)
{
    char *gone = from_cuda(200 * MIB);
    place("silent", gone, MIB);
    cudaFree(gone);
    char *slab = from_cuda(200 * MIB);
    gpumemtrace_track_reserved("scratch", 50 * MIB, 0);
    place("scratch", slab + 150 * MIB, 10 * MIB);
    place("silent", from_cuda(600 * MIB), 3 * MIB);
    return !from_cuda(400 * MIB);
}

static int idle(void)
{
    gpumemtrace_track_reserved("a", 800 * MIB, 0);
    place("a", from_cuda(800 * MIB), 10 * MIB);
    return !from_cuda(400 * MIB); // cause
}

/* Its ids are no addresses, and it uses no GPU. */
static int bounded(void)
{
    gpumemtrace_track_reserved("slots", 100 * MIB, GPUMEMTRACE_NO_DEVICE);
    gpumemtrace_track_allocation("slots", 0, 90 * MIB, GPUMEMTRACE_NO_DEVICE, 0);
    gpumemtrace_track_out_of_memory("slots", 20 * MIB, GPUMEMTRACE_NO_DEVICE);
    gpumemtrace_track_deallocation("slots", 0);
    gpumemtrace_track_reserved("slots", 40 * MIB, GPUMEMTRACE_NO_DEVICE);
    return 1;
}

/* So many events that the log of recent ones loses the first. */
static int busy(void)
{
    char *segment = from_cuda(64 * MIB);
    place("a", segment, MIB);
    place("a", segment + MIB, 2 * MIB);
    for (int i = 0; i < 150000; i++) {
        place("a", segment + 8 * MIB, 512);
        gpumemtrace_track_deallocation("a", (uintptr_t)segment + 8 * MIB);
    }
    place("a", segment + 16 * MIB, 32 * MIB);
    gpumemtrace_track_deallocation("a", (uintptr_t)segment + 16 * MIB);
    gpumemtrace_track_deallocation("a", (uintptr_t)segment + MIB);
    return 0;
}

static int refusals(void)
{
    return gpumemtrace_track_reserved(NULL, 1, 0) != -EINVAL ||
           gpumemtrace_track_reserved("a", -1, 0) != -EINVAL ||
           gpumemtrace_track_reserved("a", 1, 64) != -EINVAL ||
           gpumemtrace_track_out_of_memory("", 1, 0) != -EINVAL ||
           gpumemtrace_track_out_of_memory("a", 1, -2) != -EINVAL;
}

int main(int argc, char **argv)
{
#define CASE(name) strcmp(argv[argc - 1], #name) == 0 ? name():
    return CASE(mixed) CASE(partial) CASE(idle) CASE(bounded) CASE(busy) CASE(refusals) 99;
}
