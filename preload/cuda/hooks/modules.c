/* Hooks for the calls that load kernels or give out their handles. With lazy loading, any of them
 * may be the one that takes the memory. */
#include "preload/cuda/hook.h"
#include "preload/cuda/kernel_names.h"
#include "preload/cuda/loading.h"
#include "preload/cuda/memory.h"

#include <string.h>

static uint64_t member(const void *owner, const char *name)
{
    return WORD(owner) ^ (uint64_t)(name ? capture_crc(name, strlen(name)) : 0) << 32;
}

static void report_function(struct call *call, uint64_t function, const char *name)
{
    if (function && call->first_sight)
        name_function((CUfunction)function, name);
    end_load(call);
}

static void report_kernel(struct call *call, uint64_t kernel, const char *name)
{
    if (kernel && call->first_sight)
        name_kernel((CUkernel)kernel, name);
    end_load(call);
}

static void listed_functions(const CUfunction *functions, unsigned room, CUmodule module)
{
    unsigned count = 0;
    DRIVER(cuModuleGetFunctionCount, &count, module);
    for (unsigned i = 0; i < count && i < room; i++)
        name_function(functions[i], NULL);
}

static void listed_kernels(const CUkernel *kernels, unsigned room, CUlibrary library)
{
    unsigned count = 0;
    DRIVER(cuLibraryGetKernelCount, &count, library);
    for (unsigned i = 0; i < count && i < room; i++)
        name_kernel(kernels[i], NULL);
}

static void report_kernel_function(struct call *call, uint64_t function, CUkernel kernel)
{
    if (function && call->first_sight)
        PUSH(GPU_KERNEL_ALIAS, .address = function, .bytes = WORD(kernel));
    end_load(call);
}

static void report_variable(struct call *call, uint64_t address, uint64_t bytes)
{
    if (call->first_sight)
        report_foreign_range(call, address, bytes);
    end_load(call);
}

/* Handles are aligned, so the key is no other use's. */
static void begin_function_query(struct call *call, const void *kernel)
{
    begin_first_load(call, WORD(kernel) + 1);
}

static void begin_unload(struct call *call)
{
    seen_clear();
    begin_load(call);
}

// clang-format off
HOOK(cuModuleLoad, , 2000, (CUmodule *out, const char *path), (out, path),
    begin_load(call), end_load(call))
HOOK(cuModuleLoadData, , 2000, (CUmodule *out, const void *image), (out, image),
    begin_load(call), end_load(call))
HOOK(cuModuleLoadDataEx, , 2010,
    (CUmodule *out, const void *image, unsigned count, CUjit_option *options, void **values),
    (out, image, count, options, values),
    begin_load(call), end_load(call))
HOOK(cuModuleLoadFatBinary, , 2000, (CUmodule *out, const void *image), (out, image),
    begin_load(call), end_load(call))
HOOK(cuModuleUnload, , 2000, (CUmodule module), (module),
    begin_unload(call), end_load(call))
HOOK(cuModuleGetFunction, , 2000, (CUfunction *out, CUmodule module, const char *name),
    (out, module, name),
    begin_first_load(call, member(module, name)), report_function(call, OUTPUT(out), name))
HOOK(cuModuleGetGlobal, _v2, 3020,
    (CUdeviceptr *out, size_t *bytes, CUmodule module, const char *name),
    (out, bytes, module, name),
    begin_first_load(call, member(module, name) + !out),
    report_variable(call, OUTPUT(out), OUTPUT(bytes)))
HOOK(cuModuleEnumerateFunctions, , 12040, (CUfunction *out, unsigned room, CUmodule module),
    (out, room, module),
    NOTHING, if (call_succeeded(call)) listed_functions(out, room, module))
HOOK(cuFuncLoad, , 12040, (CUfunction function), (function),
    begin_first_load(call, ~WORD(function)), end_load(call))

HOOK(cuLibraryLoadData, , 12000,
    (CUlibrary *out, const void *image, void *jit_options, void **jit_values, unsigned jit_count,
     void *options, void **values, unsigned count),
    (out, image, jit_options, jit_values, jit_count, options, values, count),
    begin_load(call), end_load(call))
HOOK(cuLibraryLoadFromFile, , 12000,
    (CUlibrary *out, const char *path, void *jit_options, void **jit_values, unsigned jit_count,
     void *options, void **values, unsigned count),
    (out, path, jit_options, jit_values, jit_count, options, values, count),
    begin_load(call), end_load(call))
HOOK(cuLibraryUnload, , 12000, (CUlibrary library), (library),
    begin_unload(call), end_load(call))
HOOK(cuLibraryGetKernel, , 12000, (CUkernel *out, CUlibrary library, const char *name),
    (out, library, name),
    begin_first_load(call, member(library, name)), report_kernel(call, OUTPUT(out), name))
HOOK(cuLibraryEnumerateKernels, , 12040, (CUkernel *out, unsigned room, CUlibrary library),
    (out, room, library),
    NOTHING, if (call_succeeded(call)) listed_kernels(out, room, library))
HOOK(cuLibraryGetModule, , 12000, (CUmodule *out, CUlibrary library), (out, library),
    begin_first_load(call, ~WORD(library)), end_load(call))
HOOK(cuLibraryGetGlobal, , 12000,
    (CUdeviceptr *out, size_t *bytes, CUlibrary library, const char *name),
    (out, bytes, library, name),
    begin_first_load(call, member(library, name) + !out),
    report_variable(call, OUTPUT(out), OUTPUT(bytes)))
HOOK(cuLibraryGetManaged, , 12000,
    (CUdeviceptr *out, size_t *bytes, CUlibrary library, const char *name),
    (out, bytes, library, name),
    begin_first_load(call, member(library, name) + !out),
    report_variable(call, OUTPUT(out), OUTPUT(bytes)))
HOOK(cuKernelGetFunction, , 12000, (CUfunction *out, CUkernel kernel), (out, kernel),
    begin_first_load(call, ~WORD(kernel)), report_kernel_function(call, OUTPUT(out), kernel))

/* An answer about a kernel may need it loaded. */
HOOK(cuFuncGetAttribute, , 2020, (int *out, CUfunction_attribute which, CUfunction function),
    (out, which, function),
    begin_function_query(call, function), end_load(call))
HOOK(cuFuncSetAttribute, , 9000, (CUfunction function, CUfunction_attribute which, int value),
    (function, which, value),
    begin_function_query(call, function), end_load(call))
HOOK(cuKernelGetAttribute, , 12000,
    (int *out, CUfunction_attribute which, CUkernel kernel, CUdevice device),
    (out, which, kernel, device),
    begin_function_query(call, kernel), end_load(call))
HOOK(cuKernelSetAttribute, , 12000,
    (CUfunction_attribute which, int value, CUkernel kernel, CUdevice device),
    (which, value, kernel, device),
    begin_function_query(call, kernel), end_load(call))
HOOK(cuOccupancyMaxActiveBlocksPerMultiprocessor, , 6050,
    (int *out, CUfunction function, int threads, size_t shared), (out, function, threads, shared),
    begin_function_query(call, function), end_load(call))
HOOK(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, , 7000,
    (int *out, CUfunction function, int threads, size_t shared, unsigned flags),
    (out, function, threads, shared, flags),
    begin_function_query(call, function), end_load(call))

/* The limits reserve the kernels' stacks, heap and print buffer. */
HOOK(cuCtxSetLimit, , 3010, (CUlimit limit, size_t value), (limit, value),
    begin_load(call), end_load(call))
// clang-format on
