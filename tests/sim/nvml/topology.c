/* The NVML calls that PyTorch insists on finding. The simulated devices have no NVLink. */
#include <stdio.h>

enum { INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3 };

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const char **handle);

/* Physical device n sits on bus n + 1. */
int nvmlDeviceGetHandleByPciBusId_v2(const char *id, const char **handle)
{
    unsigned bus;
    // NOLINTNEXTLINE(cert-err34-c): a bus that is out of range finds no device either way
    if (!id || sscanf(id, "%*x:%x", &bus) != 1)
        return INVALID_ARGUMENT;
    return nvmlDeviceGetHandleByIndex_v2(bus - 1, handle);
}

#define UNSUPPORTED(name)     \
    int name(void)            \
    {                         \
        return NOT_SUPPORTED; \
    }

UNSUPPORTED(nvmlDeviceGetNvLinkRemoteDeviceType)
UNSUPPORTED(nvmlDeviceGetNvLinkRemotePciInfo_v2)
UNSUPPORTED(nvmlDeviceGetGpuFabricInfoV)

/* PyTorch asks the first version of this call when it runs out of memory. It lists nobody. */
int nvmlDeviceGetComputeRunningProcesses(void *device, unsigned *count);
int nvmlDeviceGetComputeRunningProcesses(void *device, unsigned *count)
{
    (void)device;
    return (int)(*count = 0);
}
