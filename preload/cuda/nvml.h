/* Reads a device's memory through NVML, where it is installed. Between thread_enter and
 * thread_leave; one thread at a time for each device. */
#pragma once

#include "collector/base/vector.h"
#include "collector/gpu/actions.h"

struct nvml_process {
    unsigned pid;
    unsigned long long used_bytes;
    unsigned gpu_instance, compute_instance;
};

struct nvml_device {
    void *handle; /* NULL without NVML */
    VECTOR(struct nvml_process) processes;
    /* Who used the device before we did. NVML's pids may be those of another namespace. */
    VECTOR(unsigned) earlier_pids;
    bool knows_earlier_pids;
    unsigned own_pid; /* 0 while in doubt */
};

struct nvml_reading {
    int64_t used_bytes, free_bytes, own_bytes, other_bytes; /* each may be CAPTURE_UNKNOWN */
};

bool nvml_is_loaded(void);
/* Calls the loader, so hold no lock. `uuid` has the form GPU-... */
void *nvml_find_device(const char *uuid);
/* `is_in_use` is false only while this process certainly has no context on the device. */
struct nvml_reading nvml_read(struct nvml_device *device, bool is_in_use);
