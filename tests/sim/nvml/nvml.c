/* A simulated libnvidia-ml.so.1. It numbers devices physically, whatever CUDA_VISIBLE_DEVICES says,
 * and never loads the driver itself. The types are those of nvml.h, which toolkits may lack. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/sim/gpusim.h"
#include "tests/sim/settings.h"

enum status {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    DRIVER_NOT_LOADED = 9,
    ARGUMENT_VERSION_MISMATCH = 25,
};

/* Above the kernel's largest pid, so that neither can be a real process's. */
enum { OTHER_PID = 5000001, HOST_PID_OFFSET = 6000000 };

struct memory {
    unsigned long long total, free, used;
};

struct memory_v2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct process {
    unsigned pid;
    unsigned long long used_bytes;
    unsigned gpu_instance, compute_instance;
};

static const char handles[MAX_DEVICES];
static atomic_int initialisations;

#define REQUIRE(condition, error) \
    do {                          \
        if (!(condition))         \
            return error;         \
    } while (0)
#define REQUIRE_DEVICE(handle, output)                                                   \
    REQUIRE(initialisations > 0, UNINITIALIZED);                                         \
    REQUIRE((output) && (handle) >= handles && (handle) < handles + settings()->devices, \
            INVALID_ARGUMENT)

static bool mode_is(const char *mode)
{
    return settings()->nvml && strcmp(settings()->nvml, mode) == 0;
}

static int64_t own_bytes(const char *handle)
{
    static __typeof__(gpusim_process_bytes) *_Atomic ask_driver;
    if (!ask_driver) {
        void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
        if (!driver)
            return -1;
        ask_driver = dlsym(driver, "gpusim_process_bytes");
    }
    return ask_driver ? ask_driver(handle - handles) : -1;
}

static uint64_t used_bytes(const char *handle)
{
    int64_t own = own_bytes(handle);
    return settings()->other_bytes + (own < 0 ? 0 : own);
}

enum status nvmlInit_v2(void)
{
    REQUIRE(!mode_is("broken"), DRIVER_NOT_LOADED);
    initialisations++;
    return SUCCESS;
}

enum status nvmlInitWithFlags(unsigned flags)
{
    (void)flags;
    return nvmlInit_v2();
}

enum status nvmlShutdown(void)
{
    REQUIRE(initialisations > 0, UNINITIALIZED);
    initialisations--;
    return SUCCESS;
}

const char *nvmlErrorString(enum status status)
{
    return status == SUCCESS ? "Success" : "Simulated NVML error";
}

enum status nvmlSystemGetDriverVersion(char *version, unsigned length)
{
    REQUIRE(initialisations > 0, UNINITIALIZED);
    REQUIRE(version, INVALID_ARGUMENT);
    return snprintf(version, length, "0.0-simulated") < (int)length ? SUCCESS : INSUFFICIENT_SIZE;
}

enum status nvmlSystemGetCudaDriverVersion_v2(int *version)
{
    REQUIRE(version, INVALID_ARGUMENT);
    *version = settings()->driver_version;
    return SUCCESS;
}

enum status nvmlDeviceGetCount_v2(unsigned *count)
{
    REQUIRE(initialisations > 0, UNINITIALIZED);
    REQUIRE(count, INVALID_ARGUMENT);
    *count = settings()->devices;
    return SUCCESS;
}

enum status nvmlDeviceGetHandleByIndex_v2(unsigned index, const char **handle)
{
    REQUIRE(initialisations > 0, UNINITIALIZED);
    REQUIRE(handle && index < settings()->devices, INVALID_ARGUMENT);
    *handle = &handles[index];
    return SUCCESS;
}

enum status nvmlDeviceGetHandleByUUID(const char *wanted, const char **handle)
{
    REQUIRE(wanted, INVALID_ARGUMENT);
    for (unsigned index = 0; index < settings()->devices; index++) {
        char uuid[UUID_TEXT_BYTES];
        uuid_text_of(index, uuid);
        if (strcmp(uuid, wanted) == 0)
            return nvmlDeviceGetHandleByIndex_v2(index, handle);
    }
    return NOT_FOUND;
}

enum status nvmlDeviceGetUUID(const char *handle, char *uuid, unsigned length)
{
    REQUIRE_DEVICE(handle, uuid);
    REQUIRE(length >= UUID_TEXT_BYTES, INSUFFICIENT_SIZE);
    uuid_text_of(handle - handles, uuid);
    return SUCCESS;
}

enum status nvmlDeviceGetName(const char *handle, char *name, unsigned length)
{
    REQUIRE_DEVICE(handle, name);
    return snprintf(name, length, DEVICE_NAME) < (int)length ? SUCCESS : INSUFFICIENT_SIZE;
}

/* NVML's total includes what the system reserves, which CUDA's leaves out. The first form counts
 * that part as used. */
enum status nvmlDeviceGetMemoryInfo(const char *handle, struct memory *memory)
{
    REQUIRE_DEVICE(handle, memory);
    memory->total = settings()->capacity + settings()->reserved_bytes;
    memory->used = used_bytes(handle) + settings()->reserved_bytes;
    memory->free = memory->total - memory->used;
    return SUCCESS;
}

enum status nvmlDeviceGetMemoryInfo_v2(const char *handle, struct memory_v2 *memory)
{
    REQUIRE_DEVICE(handle, memory);
    REQUIRE(memory->version == (sizeof *memory | 2U << 24), ARGUMENT_VERSION_MISMATCH);
    memory->reserved = settings()->reserved_bytes;
    memory->total = settings()->capacity + memory->reserved;
    memory->used = used_bytes(handle);
    memory->free = settings()->capacity - memory->used;
    return SUCCESS;
}

enum status nvmlDeviceGetComputeRunningProcesses_v3(const char *handle, unsigned *count,
                                                    struct process *out)
{
    REQUIRE_DEVICE(handle, count);
    REQUIRE(!mode_is("no-processes"), NOT_SUPPORTED);
    struct process processes[2];
    unsigned found = 0, room = *count;
    if (settings()->other_bytes)
        processes[found++] = (struct process){OTHER_PID, settings()->other_bytes, ~0U, ~0U};
    int64_t own = own_bytes(handle);
    unsigned pid = getpid() + (mode_is("host-pids") ? HOST_PID_OFFSET : 0);
    if (own >= 0)
        processes[found++] = (struct process){pid, own, ~0U, ~0U};
    *count = found;
    REQUIRE(found <= room, INSUFFICIENT_SIZE);
    REQUIRE(out || !found, INVALID_ARGUMENT);
    for (unsigned i = 0; i < found; i++)
        out[i] = processes[i];
    return SUCCESS;
}

enum status nvmlDeviceGetComputeRunningProcesses_v2(const char *handle, unsigned *count,
                                                    struct process *out)
{
    return nvmlDeviceGetComputeRunningProcesses_v3(handle, count, out);
}
