#include "report/analysis/roles.h"

#include "report/base/words.h"
#include "report/symbols/short_name.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

// clang-format off
static const char *const plumbing_modules[] = {
    "libgpumemtrace.", "libcuda.", "libcudart", "libnvidia-", "ld-linux", "ld-2.", "libstdc++.",
    "libc++.", "libc++abi.", "libgcc_s", "libjemalloc", "libtcmalloc", "libmimalloc", "libffi",
    "_ctypes.", NULL};
static const char *const libc_modules[] = {
    "libc.", "libc-2.", "libpthread", "libdl.", "libdl-2.", NULL};
static const char *const library_modules[] = {
    "libnccl", "libcublas", "libcudnn", "libcufft",
    "libcurand", "libcusolver", "libcusparse", "libcutensor", "libnvinfer", "libnvrtc", "libnvJit",
    "libnvshmem", "libtorch", "libc10", "libmpi", "libuc", "libgomp", "libomp", NULL};
static const char *const system_directories[] = {
    "/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/local/cuda", NULL};
static const char *const python_directories[] = {
    "/site-packages/", "/dist-packages/", "/lib/python3", "/lib64/python3", NULL};
static const char *const plumbing_functions[] = {
    "_start", "start_thread", "clone", "__clone", "clone3", "__clone3", "call_init", "malloc",
    "calloc", "realloc", "__libc_csu_init", "__static_initialization_and_destruction_0", NULL};
static const char *const plumbing_prefixes[] = {
    "__libc_start", "_GLOBAL__sub_I_", "_dl_", "operator new", "std::", "__gnu_cxx::", "alloc::",
    "core::", "__rust_", "__rdl_", "cudart::", "libcudart_static_", "__cudart", "__cuda",
    "__device_stub__", "__sti__", "_Py", "gpumemtrace_", "gpumemtrace::",
    "c10::cuda::CUDACachingAllocator::", NULL};
static const char *const plumbing_files[] = {"/include/c++/", "/cuda_runtime.h", NULL};
static const char *const library_prefixes[] = {"thrust::", "cub::", NULL};
// clang-format on

static bool continues_with_capital(const char *name, const char *prefix)
{
    return starts_with(name, prefix) && isupper((unsigned char)name[strlen(prefix)]);
}

bool module_is_interpreter(const struct module *module)
{
    const char *name = path_name(module->path);
    if (starts_with(name, "libpython3"))
        return true;
    return module->is_program && starts_with(name, "python") &&
           (!name[strlen("python")] || name[strlen("python")] == '3');
}

bool module_is_libc(const struct module *module)
{
    return starts_with_any(path_name(module->path), libc_modules);
}

static enum role decide_module(const struct module *module)
{
    const char *name = path_name(module->path);
    if (module_is_interpreter(module))
        return ROLE_PLUMBING;
    if (module->is_program)
        return ROLE_USER;
    /* The bindings are the CUDA API itself, spelt in Python. */
    if (starts_with_any(name, plumbing_modules) || strstr(module->path, "-packages/cuda/bindings/"))
        return ROLE_PLUMBING;
    bool is_installed = starts_with_any(module->path, system_directories) ||
                        contains_any(module->path, python_directories);
    return is_installed || module_is_libc(module) || starts_with_any(name, library_modules)
               ? ROLE_LIBRARY
               : ROLE_USER;
}

enum role module_role(struct module *module)
{
    if (!module->role)
        module->role = decide_module(module);
    return module->role;
}

static enum role decide_python(const char *file)
{
    if (starts_with(file, "<frozen ") || ends_with(file, "/runpy.py"))
        return ROLE_PLUMBING;
    /* pip writes a package's commands into bin/. */
    bool is_launcher = strstr(file, "/bin/") && !ends_with(file, ".py");
    return is_launcher || contains_any(file, python_directories) ? ROLE_LIBRARY : ROLE_USER;
}

static enum role decide_native(const struct symbol *symbol)
{
    struct module *module = symbol->location->module;
    enum role role = module ? module_role(module) : ROLE_LIBRARY;
    if (symbol->file && contains_any(symbol->file, plumbing_files))
        return ROLE_PLUMBING;
    if (!symbol->function)
        return role;
    const char *name = short_name(symbol->location->run, symbol->function);
    /* A statically linked runtime or interpreter has no lines; the user's own cudaCheck does. */
    bool is_linked_in = !symbol->file && (continues_with_capital(name, "cuda") ||
                                          continues_with_capital(name, "Py"));
    if (is_linked_in || equals_any(name, plumbing_functions) ||
        starts_with_any(name, plumbing_prefixes))
        return ROLE_PLUMBING;
    return starts_with_any(name, library_prefixes) ? MIN(role, ROLE_LIBRARY) : role;
}

enum role symbol_role(struct symbol *symbol)
{
    if (!symbol->role)
        symbol->role = symbol->location->kind == LOCATION_PYTHON
                           ? decide_python(symbol->file ? symbol->file : "")
                           : decide_native(symbol);
    return symbol->role;
}

const char *module_stem(struct run *run, const struct module *module)
{
    const char *name = path_name(module->path);
    size_t length = module->is_program ? strlen(name) : strcspn(name, ".");
    /* Wheels rename the libraries that they carry: libnccl-1a2b3c4d.so. */
    const char *dash = memrchr(name, '-', length);
    if (dash && !module->is_program && strspn(dash + 1, "0123456789abcdef") == 8)
        length = dash - name;
    return intern_bytes(&run->strings, name, length);
}

const char *path_package(struct run *run, const char *path)
{
    const char *packages = strstr(path, "-packages/");
    if (!packages)
        return NULL;
    const char *name = packages + strlen("-packages/");
    return intern_bytes(&run->strings, name, strcspn(name, "/."));
}
