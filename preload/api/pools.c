/* The functions of the C API with which a custom allocator reports its blocks. */
#include "preload/api/api.h"
#include "preload/pools/pool.h"

#define SAME_CATEGORY(NAME) _Static_assert((int)GPUMEMTRACE_CATEGORY_##NAME == TAG_##NAME, #NAME)
SAME_CATEGORY(NONE);
SAME_CATEGORY(PARAMETER);
SAME_CATEGORY(ACTIVATION);
SAME_CATEGORY(GRADIENT);
SAME_CATEGORY(OPTIMIZER);
SAME_CATEGORY(OTHER);

/* More than a process can address: such a size is a negative number or a mistake. */
#define MAX_BLOCK_BYTES ((uint64_t)1 << 48)

static bool are_valid(const char *pool, uint64_t bytes, int device)
{
    return pool && *pool && strnlen(pool, MAX_POOL_NAME + 1) <= MAX_POOL_NAME &&
           bytes <= MAX_BLOCK_BYTES && device >= NO_DEVICE && device < MAX_DEVICES;
}

static struct pool named(const char *name)
{
    return (struct pool){name, POOL_CHECKS_FREES};
}

static int result_of(bool was_heard)
{
    return was_heard ? 0 : api_refusal();
}

int gpumemtrace_track_allocation(const char *pool, uint64_t id, uint64_t bytes, int device,
                                 int category)
{
    if (!are_valid(pool, bytes, device) || category < TAG_NONE || category > TAG_OTHER)
        return -EINVAL;
    return result_of(pool_allocate(named(pool), id, bytes, device, category, STACK_START()));
}

int gpumemtrace_track_deallocation(const char *pool, uint64_t id)
{
    if (!are_valid(pool, 0, NO_DEVICE))
        return -EINVAL;
    return result_of(pool_free(named(pool), id, &STACK_START()));
}

int gpumemtrace_track_reserved(const char *pool, uint64_t bytes, int device)
{
    if (!are_valid(pool, bytes, device))
        return -EINVAL;
    return result_of(pool_reserve(named(pool), bytes, device));
}

/* A request that no machine could meet is the very thing to report. */
int gpumemtrace_track_out_of_memory(const char *pool, uint64_t bytes, int device)
{
    if (!are_valid(pool, 0, device))
        return -EINVAL;
    return result_of(pool_fail(named(pool), bytes, device, STACK_START()));
}
