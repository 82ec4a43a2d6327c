/* A pool of GPU memory that reports to gpumemtrace, and a program that fragments it.
 * docs/pools.md goes through it. */
#include <cuda_runtime_api.h>
#include <gpumemtrace.h>
#include <stdio.h>

enum { MIB = 1 << 20, SEGMENT_BYTES = 64 * MIB, MAX_SEGMENTS = 4, DEVICE = 0 };

/* A segment hands out its memory from front to back, and starts again once it is empty. */
static struct segment {
    char *start;
    size_t used_bytes, blocks;
} segments[MAX_SEGMENTS];

static void *pool_take(size_t bytes)
{
    for (size_t i = 0; i < MAX_SEGMENTS; i++) {
        struct segment *segment = &segments[i];
        if (bytes > SEGMENT_BYTES - segment->used_bytes)
            continue;
        if (!segment->start) {
            if (cudaMalloc((void **)&segment->start, SEGMENT_BYTES) != cudaSuccess)
                break;
            gpumemtrace_track_reserved("frames", (i + 1) * SEGMENT_BYTES, DEVICE);
        }
        char *block = segment->start + segment->used_bytes;
        segment->used_bytes += bytes;
        segment->blocks++;
        gpumemtrace_track_allocation("frames", (uintptr_t)block, bytes, DEVICE,
                                     GPUMEMTRACE_CATEGORY_NONE);
        return block;
    }
    gpumemtrace_track_out_of_memory("frames", bytes, DEVICE);
    return NULL;
}

static void pool_give_back(const char *block)
{
    gpumemtrace_track_deallocation("frames", (uintptr_t)block);
    for (struct segment *segment = segments; segment < segments + MAX_SEGMENTS; segment++)
        if ((uintptr_t)block - (uintptr_t)segment->start < SEGMENT_BYTES && !--segment->blocks)
            segment->used_bytes = 0;
}

static void *keep_thumbnail(void)
{
    return pool_take((size_t)2 * MIB); // cause
}

int main(void)
{
    for (int number = 0; number < 5; number++) {
        char *frame = pool_take((size_t)62 * MIB);
        if (!frame || !keep_thumbnail()) {
            printf("no room for frame %d\n", number);
            return 1;
        }
        pool_give_back(frame);
    }
    return 0;
}
