/* Launches by kernel name. Under the drain lock. */
#pragma once

#include "collector/base/map.h"
#include "collector/base/vector.h"
#include "collector/core/core.h"
#include "collector/inlet/gpu_events.h"

struct kernel {
    uint64_t launches, timed_launches, total_ns;
    struct launch_shape shape;
    uint32_t id;
    bool is_changed;
    size_t name_length;
    char name[];
};

struct kernels {
    struct core *core;
    struct map by_function, by_name, by_timer;
    VECTOR(struct kernel *) launched;
    struct kernel *others; /* stands for the names past the limit; NULL until there is one */
    uint64_t total, name_bytes;
};

struct capture_kernel kernel_record(const struct kernel *kernel);

/* The driver reuses handles, so a function may be named anew. */
void kernels_name(struct kernels *kernels, uint64_t function, const char *name, size_t length);
void kernels_alias(struct kernels *kernels, uint64_t function, uint64_t original);
/* Functions without a name share one kernel. Kernels never move. */
struct kernel *kernels_find(struct kernels *kernels, uint64_t function);
void kernels_launch(struct kernels *kernels, struct kernel *kernel,
                    const struct launch_shape *shape);
/* By the time that a timer is read, its function's handle may be another kernel's. */
void kernels_start_timer(struct kernels *kernels, uint64_t timer, uint64_t function);
void kernels_time(struct kernels *kernels, uint64_t timer, uint64_t duration_ns);
