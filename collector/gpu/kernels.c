#include "collector/gpu/kernels.h"

#include "common/capture/limits.h"

enum { MAX_KERNELS = 1 << 16, MAX_NAME_BYTES = 32 << 20 };
_Static_assert(MAX_KERNELS + 2 <= MAX_ITEMS, "a capture holds every kernel");

static struct kernel *make_kernel(const char *name, size_t length)
{
    struct kernel *kernel = heap_alloc(sizeof *kernel + length);
    kernel->name_length = length;
    memcpy(kernel->name, name, length);
    return kernel;
}

static struct kernel *other_kernels(struct kernels *kernels)
{
    static const char name[] = "(other kernels)";
    if (!kernels->others) {
        core_note(
            kernels->core, 0,
            "There were too many kernel names; the later ones are counted as (other kernels).");
        kernels->others = make_kernel(name, sizeof name - 1);
    }
    return kernels->others;
}

static struct kernel *named(struct kernels *kernels, const char *name, size_t length)
{
    /* Names whose checksums collide take the next keys. */
    uint64_t key = (uint64_t)capture_crc(name, length) << 32 | 1;
    for (struct kernel *kernel; (kernel = map_get(&kernels->by_name, key)); key++)
        if (kernel->name_length == length && memcmp(kernel->name, name, length) == 0)
            return kernel;
    if (length && (kernels->by_name.count >= MAX_KERNELS || kernels->name_bytes >= MAX_NAME_BYTES))
        return other_kernels(kernels);
    kernels->name_bytes += length;
    return map_insert(&kernels->by_name, key)->pointer = make_kernel(name, length);
}

void kernels_name(struct kernels *kernels, uint64_t function, const char *name, size_t length)
{
    if (function)
        map_insert(&kernels->by_function, function)->pointer = named(kernels, name, length);
}

void kernels_alias(struct kernels *kernels, uint64_t function, uint64_t original)
{
    const struct kernel *kernel = kernels_find(kernels, original);
    kernels_name(kernels, function, kernel->name, kernel->name_length);
}

struct kernel *kernels_find(struct kernels *kernels, uint64_t function)
{
    struct kernel *kernel = map_get(&kernels->by_function, function);
    return kernel ? kernel : named(kernels, "", 0);
}

static uint64_t threads_of(const struct launch_shape *shape)
{
    return (uint64_t)shape->grid_x * shape->grid_y * shape->grid_z * shape->block_x *
           shape->block_y * shape->block_z;
}

void kernels_launch(struct kernels *kernels, struct kernel *kernel,
                    const struct launch_shape *shape)
{
    if (!kernel->launches++) {
        kernel->id = kernels->launched.count;
        vector_push(&kernels->launched, kernel);
    }
    if (threads_of(shape) > threads_of(&kernel->shape))
        kernel->shape = *shape;
    kernel->is_changed = true;
    kernels->total++;
}

void kernels_start_timer(struct kernels *kernels, uint64_t timer, uint64_t function)
{
    struct kernel *kernel = kernels_find(kernels, function);
    map_insert(&kernels->by_timer, timer)->pointer = kernel;
}

void kernels_time(struct kernels *kernels, uint64_t timer, uint64_t duration_ns)
{
    struct kernel *kernel = map_get(&kernels->by_timer, timer);
    if (!kernel)
        return;
    kernel->timed_launches++;
    kernel->total_ns += duration_ns;
    kernel->is_changed = true;
}

struct capture_kernel kernel_record(const struct kernel *kernel)
{
    const struct launch_shape *shape = &kernel->shape;
    return (struct capture_kernel){
        .id = kernel->id,
        .name = {kernel->name, kernel->name_length},
        .launches = kernel->launches,
        .grid_x = shape->grid_x,
        .grid_y = shape->grid_y,
        .grid_z = shape->grid_z,
        .block_x = shape->block_x,
        .block_y = shape->block_y,
        .block_z = shape->block_z,
        .shared_bytes = shape->shared_bytes,
        .timed_launches = kernel->timed_launches,
        .total_ns = kernel->timed_launches ? (int64_t)kernel->total_ns : CAPTURE_UNKNOWN,
    };
}
