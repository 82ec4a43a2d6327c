/* Reads device 0 through the types of NVIDIA's own nvml.h. Lint needs no such header. */
#if __has_include(<nvml.h>)
#include <nvml.h>
#include <stdio.h>

int main(void)
{
    nvmlDevice_t device;
    nvmlMemory_t first;
    nvmlMemory_v2_t second = {.version = nvmlMemory_v2};
    nvmlProcessInfo_t process;
    unsigned count = 0;
    if (nvmlInit() || nvmlDeviceGetHandleByIndex(0, &device) ||
        nvmlDeviceGetMemoryInfo(device, &first) || nvmlDeviceGetMemoryInfo_v2(device, &second) ||
        nvmlDeviceGetComputeRunningProcesses(device, &count, NULL) !=
            NVML_ERROR_INSUFFICIENT_SIZE ||
        nvmlDeviceGetComputeRunningProcesses(device, &count, &process))
        return 1;
    printf("%llu %llu %llu, %llu %llu %llu %llu, %u %llu\n", first.total, first.free, first.used,
           second.total, second.reserved, second.free, second.used, count, process.usedGpuMemory);
    return 0;
}
#endif
