/* An NVML with the faults of real ones. It lists two other processes, of 100 and 200 bytes. */
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/sim/gpusim.h"

enum { NOT_SUPPORTED = 3 };

/* From 1, a thread other than the main one gets no answer, and raises SIGUSR1. From 2, any does. */
_Atomic int is_stuck;

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, const void **device)
{
    *device = uuid;
    return 0;
}

int nvmlDeviceGetMemoryInfo_v2(void)
{
    if (is_stuck < (syscall(SYS_gettid) == getpid() ? 2 : 1))
        return NOT_SUPPORTED;
    kill(getpid(), SIGUSR1);
    for (;;)
        pause();
}

static int list(unsigned *count, char *out, size_t entry_bytes)
{
    long own = gpusim_nvml_call(__func__, 0, 0).own_bytes;
    const long entries[][4] = {{getpid() + 1, 100}, {getpid() + 2, 200}, {getpid(), own}};
    *count = 2 + (own >= 0);
    for (unsigned i = 0; i < *count; i++)
        memcpy(out + i * entry_bytes, entries[i], entry_bytes);
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, void *out)
{
    (void)device;
    return list(count, out, 24);
}

/* As in driver 535.54. */
int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, void *out)
{
    (void)device;
    return list(count, out, 32);
}
