/* Seeks CUDA runtimes where the loader, toolkits, conda and NVIDIA's wheels keep them. */
#include "report/commands/doctor/doctor.h"

#include "report/base/memory.h"

#include <glob.h>
#include <libgen.h>

static bool try_prefix(const char *prefix, bool (*try_runtime)(const char *, void *), void *context)
{
    if (!prefix || !*prefix)
        return false;
    SCOPED char *pattern = string_printf(
        "%s/{lib64,lib,lib/python3*/site-packages/nvidia/*/lib}/libcudart.so.1[2-9]", prefix);
    glob_t found = {0};
    bool is_done = false;
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; !is_done && i < found.gl_pathc; i++)
            is_done = try_runtime(found.gl_pathv[i], context);
    globfree(&found);
    return is_done;
}

bool seek_runtime(bool (*try_runtime)(const char *path, void *context), void *context)
{
    static const char *const sonames[] = {"libcudart.so.13", "libcudart.so.12"};
    for (size_t i = 0; i < COUNT_OF(sonames); i++) {
        SCOPED char *path = loader_find(sonames[i]);
        if (path && try_runtime(path, context))
            return true;
    }
    SCOPED char *command = realpath("/proc/self/exe", NULL);
    const char *prefixes[] = {command ? dirname(dirname(command)) : NULL, getenv("VIRTUAL_ENV"),
                              getenv("CONDA_PREFIX"), getenv("CUDA_HOME") ?: "/usr/local/cuda"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (try_prefix(prefixes[i], try_runtime, context))
            return true;
    return false;
}
