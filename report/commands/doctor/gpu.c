/* Asks the driver and NVML what they offer, without making a context. The command is built without
 * CUDA's headers, so the few signatures are repeated here; every call returns 0 for success. */
#include "report/commands/doctor/doctor.h"

#include "report/base/memory.h"
#include "report/base/words.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

enum { NO_SUCH_FUNCTION = -1, OLDEST_DRIVER = 12000 };
enum { CUDA_STUB_LIBRARY = 34, CUDA_NO_DEVICE = 100, CUDA_DRIVER_MISMATCH = 803 };

#define CALL(library, name, parameters, ...)                 \
    ({                                                       \
        int(*function) parameters = dlsym(library, #name);   \
        function ? function(__VA_ARGS__) : NO_SUCH_FUNCTION; \
    })

static const char *cuda_error_name(void *driver, int error)
{
    const char *name = NULL;
    CALL(driver, cuGetErrorName, (int, const char **), error, &name);
    return name ?: "an unknown error";
}

static void explain_failed_start(void *driver, int error)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    diagnose(VERDICT_PROBLEM, "devices", "CUDA does not start: %s (%d)",
             cuda_error_name(driver, error), error);
    if (error == CUDA_STUB_LIBRARY)
        prescribe("Take the toolkit's stubs folder out of LD_LIBRARY_PATH.");
    else if (error == CUDA_DRIVER_MISMATCH)
        prescribe("libcuda and the kernel module differ in version; reboot after an update.");
    else if (error == CUDA_NO_DEVICE && visible)
        prescribe("CUDA_VISIBLE_DEVICES is \"%s\"; unset it, or name a device.", visible);
    else
        prescribe("See what nvidia-smi says. A container needs --gpus all.");
}

static void list_devices(void *driver)
{
    int count = 0;
    int error =
        CALL(driver, cuInit, (unsigned), 0) ?: CALL(driver, cuDeviceGetCount, (int *), &count);
    if (error || !count)
        return explain_failed_start(driver, error ?: CUDA_NO_DEVICE);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        int device = 0;
        char name[128] = "";
        size_t bytes = 0;
        error = CALL(driver, cuDeviceGet, (int *, int), &device, ordinal)
                    ?: CALL(driver, cuDeviceGetName, (char *, int, int), name, sizeof name - 1, device)
                    ?: CALL(driver, cuDeviceTotalMem_v2, (size_t *, int), &bytes, device);
        if (error)
            diagnose(VERDICT_PROBLEM, "devices", "GPU %d does not answer: %s", ordinal,
                     cuda_error_name(driver, error));
        else
            diagnose(VERDICT_OK, "devices", "GPU %d, %s, %s", ordinal, name,
                     size_words((int64_t)bytes).text);
    }
}

static void lack_driver(const char *why)
{
    diagnose(VERDICT_PROBLEM, "driver", "%s", why);
    prescribe("Only host memory can be profiled. Install NVIDIA's driver, or start the");
    prescribe("container with --gpus all.");
}

static void lack_nvml(const char *why)
{
    diagnose(VERDICT_NOTE, "NVML", "%s", why);
    prescribe("Other processes' GPU memory cannot be told apart. NVML comes with the driver;");
    prescribe("a container needs NVIDIA_DRIVER_CAPABILITIES=compute,utility.");
}

static void examine_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver)
        return lack_driver(dlerror());
    int version = 0;
    if (CALL(driver, cuDriverGetVersion, (int *), &version) != 0)
        diagnose(VERDICT_NOTE, "driver", "libcuda.so.1 does not tell its version");
    else
        diagnose(version < OLDEST_DRIVER ? VERDICT_NOTE : VERDICT_OK, "driver", "CUDA %d.%d%s",
                 version / 1000, version % 1000 / 10,
                 version < OLDEST_DRIVER ? "; the hooks are written for 12.0 and newer" : "");
    list_devices(driver);
}

static void examine_nvml(void)
{
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!nvml)
        return lack_nvml(dlerror());
    int error = CALL(nvml, nvmlInit_v2, (void));
    if (error)
        return lack_nvml(phrase_of("does not start (error %d)", error).text);
    diagnose(VERDICT_OK, "NVML", "starts");
    CALL(nvml, nvmlShutdown, (void));
}

static void list_devices_from_outside(void)
{
    SCOPED char *list =
        output_of("nvidia-smi --query-gpu=name,memory.total,driver_version --format=csv,noheader");
    if (!list)
        return diagnose(VERDICT_NOTE, "devices", "unknown: nvidia-smi is missing, or fails");
    for (char *rest = list, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            diagnose(VERDICT_OK, "devices", "%s (from nvidia-smi)", line);
}

/* For the static command, which must load no library. */
static void examine_from_outside(void)
{
    SCOPED char *driver = loader_find("libcuda.so.1");
    SCOPED char *nvml = loader_find("libnvidia-ml.so.1");
    if (driver) {
        diagnose(VERDICT_OK, "driver", "%s", driver);
        list_devices_from_outside();
    } else {
        lack_driver("the loader finds no libcuda.so.1");
    }
    if (nvml)
        diagnose(VERDICT_OK, "NVML", "%s", nvml);
    else
        lack_nvml("the loader finds no libnvidia-ml.so.1");
}

void examine_gpus(void)
{
    if (!getauxval(AT_BASE))
        return examine_from_outside();
    examine_driver();
    examine_nvml();
}
