/* The types are spelt out here because toolkits may lack nvml.h. */
#include "preload/cuda/nvml.h"

#include "common/system.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>

enum { NVML_SUCCESS = 0, NVML_INSUFFICIENT_SIZE = 7 };
#define NVML_NOT_AVAILABLE ULLONG_MAX

struct nvml_memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

typedef int list_function(void *device, unsigned *count, struct nvml_process *processes);

static int (*_Atomic by_uuid)(const char *uuid, void **device);
static int (*_Atomic read_memory)(void *device, struct nvml_memory *memory);
static list_function *_Atomic list_compute, *_Atomic list_graphics;

/* The second form comes first: in drivers 535.43 to 535.86 the third writes longer entries, and
 * 535.98 lacks it. */
static list_function *find_list(void *library, const char *second_form, const char *third_form)
{
    void *list = dlsym(library, second_form);
    return list ? list : dlsym(library, third_form);
}

/* NVML counts its initialisations, so threads may race here. */
static void load(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    int (*initialise)(void) = library ? dlsym(library, "nvmlInit_v2") : NULL;
    if (initialise && initialise() == NVML_SUCCESS) {
        read_memory = dlsym(library, "nvmlDeviceGetMemoryInfo_v2");
        list_compute = find_list(library, "nvmlDeviceGetComputeRunningProcesses_v2",
                                 "nvmlDeviceGetComputeRunningProcesses_v3");
        list_graphics = find_list(library, "nvmlDeviceGetGraphicsRunningProcesses_v2",
                                  "nvmlDeviceGetGraphicsRunningProcesses_v3");
        by_uuid = dlsym(library, "nvmlDeviceGetHandleByUUID");
    }
    dlerror();
}

bool nvml_is_loaded(void)
{
    return by_uuid;
}

void *nvml_find_device(const char *uuid)
{
    if (!by_uuid)
        load();
    void *device = NULL;
    if (!by_uuid || by_uuid(uuid, &device) == NVML_SUCCESS)
        return device;
    /* CUDA does not say whether a device is a slice of a GPU. */
    char slice[sizeof((struct gpu_identity *)0)->uuid] = "MIG";
    memcpy(slice + 3, uuid + 3, strnlen(uuid + 3, sizeof slice - 4));
    return by_uuid(slice, &device) == NVML_SUCCESS ? device : NULL;
}

static bool append_processes(struct nvml_device *device, list_function *list)
{
    enum { SPARE = 16, ATTEMPTS = 3 };
    unsigned count = 0;
    for (int attempt = 0; list && attempt < ATTEMPTS; attempt++) {
        count += SPARE;
        if (!vector_reserve(&device->processes, device->processes.count + count))
            return false;
        int status =
            list(device->handle, &count, device->processes.items + device->processes.count);
        if (status == NVML_SUCCESS)
            device->processes.count += count;
        if (status != NVML_INSUFFICIENT_SIZE)
            return status == NVML_SUCCESS;
    }
    return false;
}

static void remember_earlier_pids(struct nvml_device *device)
{
    device->earlier_pids.count = 0;
    device->knows_earlier_pids = true;
    vector_for_each (process, &device->processes)
        if (!vector_push(&device->earlier_pids, process->pid))
            device->knows_earlier_pids = false;
}

static bool is_earlier(const struct nvml_device *device, unsigned pid)
{
    vector_for_each (earlier, &device->earlier_pids)
        if (*earlier == pid)
            return true;
    return false;
}

/* We are among those who came with our first context: under our own pid, or as the only one. */
static void find_own_pid(struct nvml_device *device)
{
    unsigned pid = SYS(getpid), newcomers = 0, newcomer = 0;
    vector_for_each (process, &device->processes) {
        if (is_earlier(device, process->pid))
            continue;
        if (process->pid == pid)
            device->own_pid = pid;
        newcomers++;
        newcomer = process->pid;
    }
    if (!device->own_pid && device->knows_earlier_pids && newcomers == 1)
        device->own_pid = newcomer;
    device->knows_earlier_pids = false;
}

/* A process that both computes and draws is listed twice. */
static bool is_repeat(const struct nvml_device *device, const struct nvml_process *process)
{
    for (const struct nvml_process *other = device->processes.items; other < process; other++)
        if (other->pid == process->pid)
            return true;
    return false;
}

static void add_up(const struct nvml_device *device, struct nvml_reading *reading)
{
    reading->own_bytes = reading->other_bytes = 0;
    vector_for_each (process, &device->processes) {
        int64_t *sum = device->own_pid && process->pid == device->own_pid ? &reading->own_bytes
                                                                          : &reading->other_bytes;
        if (process->used_bytes == NVML_NOT_AVAILABLE)
            *sum = CAPTURE_UNKNOWN;
        else if (*sum != CAPTURE_UNKNOWN && !is_repeat(device, process))
            *sum += (int64_t)process->used_bytes;
    }
}

struct nvml_reading nvml_read(struct nvml_device *device, bool is_in_use)
{
    struct nvml_reading reading = {CAPTURE_UNKNOWN, CAPTURE_UNKNOWN, CAPTURE_UNKNOWN,
                                   CAPTURE_UNKNOWN};
    if (!device->handle)
        return reading;
    struct nvml_memory memory = {.version = sizeof memory | 2U << 24};
    if (read_memory && read_memory(device->handle, &memory) == NVML_SUCCESS) {
        reading.used_bytes = (int64_t)memory.used;
        reading.free_bytes = (int64_t)memory.free;
    }
    device->processes.count = 0;
    if (!append_processes(device, list_compute))
        return reading;
    if (!device->own_pid)
        (is_in_use ? find_own_pid : remember_earlier_pids)(device);
    append_processes(device, list_graphics);
    if (device->own_pid || !is_in_use)
        add_up(device, &reading);
    return reading;
}
