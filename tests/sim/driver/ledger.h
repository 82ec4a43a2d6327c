/* The simulator's own account of the process, which tests hold the profiler against. Call it only
 * under the driver's lock. */
#pragma once

#include "tests/sim/driver/call.h"

/* The blocks of one space that were allocated under one label. */
struct site {
    struct space *space;
    char *label;
    uint64_t live_bytes, bytes_at_peak, total_bytes, allocations;
    struct site *next;
};

struct space {
    uint64_t live_bytes, peak_bytes, total_bytes, allocations, frees;
    struct site *sites;
};

/* Launches of all the functions that have one name. */
struct kernel_count {
    char *name;
    uint64_t launches;
    struct kernel_count *next;
};

enum transfer { HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, MEMSET, TRANSFERS };

struct oom {
    int device; /* -1 for host memory. */
    uint64_t requested_bytes, live_bytes, free_bytes;
    char *label;
    struct oom *next;
};

struct ledger {
    struct space managed, pinned;
    struct kernel_count *kernels;
    struct oom *ooms;
    struct {
        uint64_t count, bytes;
    } transfers[TRANSFERS];
    uint64_t oom_total, kernels_total, kernels_in_flight, graph_launches;
};

extern struct ledger ledger;

struct site *ledger_add(struct space *space, const char *label, uint64_t bytes);
void ledger_remove(struct site *site, uint64_t bytes);
struct kernel_count *ledger_kernel(const char *name);

/* Records the failure and returns CUDA_ERROR_OUT_OF_MEMORY. `device` is NULL for host memory. */
struct device;
CUresult ledger_oom(const struct device *device, uint64_t requested_bytes);

void ledger_write(void);
