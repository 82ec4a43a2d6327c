/* Reads a device's memory through NVML, where it is installed. Between thread_enter and
 * thread_leave; one thread at a time, but for the first two. */
#pragma once

#include "collector/base/vector.h"
#include "collector/inlet/gpu_events.h"

struct nvml_process {
    unsigned pid;
    unsigned long long used_bytes;
    unsigned gpu_instance, compute_instance;
};

struct nvml_device {
    char uuid[sizeof((struct gpu_identity *)0)->uuid], bus_id[32]; /* as CUDA gives them */
    void *handle;                                                  /* NULL without NVML */
    bool was_looked_up;
    VECTOR(struct nvml_process) processes;
    /* Who used the device before we did. NVML's pids may be those of another namespace. */
    VECTOR(unsigned) earlier_pids;
    bool knows_earlier_pids;
    unsigned own_pid; /* 0 while in doubt */
    bool is_mps_client;
};

/* Each figure may be CAPTURE_UNKNOWN. */
struct nvml_totals {
    int64_t used_bytes, free_bytes;
};
struct nvml_shares {
    int64_t own_bytes, other_bytes;
};
#define NVML_UNKNOWN_SHARES ((struct nvml_shares){CAPTURE_UNKNOWN, CAPTURE_UNKNOWN})

/* Calls the loader, so hold no lock. */
void nvml_load(void);
bool nvml_is_loaded(void);
/* The rest may be called only for a device on which this has succeeded. */
bool nvml_open(struct nvml_device *device);
struct nvml_totals nvml_read_totals(const struct nvml_device *device);
/* The second adds up what the first has found. `is_in_use` is false only if this process certainly
 * had nothing on the device. */
bool nvml_list_processes(struct nvml_device *device);
struct nvml_shares nvml_add_up(struct nvml_device *device, bool is_in_use);
