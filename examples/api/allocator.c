/* A custom allocator reports its blocks, so that the report can look inside its arena. */
#include <gpumemtrace.h>

static uint64_t arena_used;

static uint64_t arena_take(uint64_t bytes, enum gpumemtrace_category category)
{
    uint64_t offset = arena_used;
    arena_used += bytes;
    gpumemtrace_track_allocation("arena", offset, bytes, GPUMEMTRACE_NO_DEVICE, category);
    return offset;
}

static void arena_give_back_last(uint64_t offset)
{
    gpumemtrace_track_deallocation("arena", offset);
    arena_used = offset;
}

int main(void)
{
    uint64_t weights = arena_take(6 << 20, GPUMEMTRACE_CATEGORY_PARAMETER);
    uint64_t hidden = arena_take(2 << 20, GPUMEMTRACE_CATEGORY_ACTIVATION);
    arena_give_back_last(hidden);
    arena_give_back_last(weights);
    return 0;
}
