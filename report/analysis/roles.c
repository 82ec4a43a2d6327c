#include "report/analysis/roles.h"

#include "report/analysis/filters.h"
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
/* The standard libraries of C++, CUDA and Rust, wherever their compilers are installed. */
static const char *const plumbing_files[] = {
    "/include/c++/", "/cuda_runtime.h", "/cuda/std/", "/rustc/", "/rustc-", "/rustlib/",
    "/rust/deps/", NULL};
/* Where package managers and build systems put other people's sources. */
static const char *const library_files[] = {
    "/usr/include/", "-packages/", "/.cargo/", "/_deps/", "/third_party/", "/vcpkg_installed/",
    "/.conan", NULL};
/* Known without debug information. */
static const char *const library_prefixes[] = {"thrust::", "cub::", "Eigen::", "boost::", NULL};
static const char *const source_suffixes[] = {".c", ".cc", ".cpp", ".cxx", ".cu", ".rs", NULL};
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

static enum role decide_python(const struct symbol *symbol)
{
    const char *file = symbol->file ?: "";
    if (starts_with(file, "<frozen ") || ends_with(file, "/runpy.py") ||
        ends_with(file, "/gpumemtrace/_pools.py") || ends_with(file, "/gpumemtrace/_library.py"))
        return ROLE_PLUMBING;
    /* pip writes a package's commands into bin/. They define no function. */
    bool is_launcher = strstr(file, "/bin/") && !ends_with(file, ".py") && symbol->function &&
                       strcmp(symbol->function, "<module>") == 0;
    if (is_launcher || strcmp(file, "<string>") == 0)
        return ROLE_GENERATED;
    return contains_any(file, python_directories) ? ROLE_LIBRARY : ROLE_USER;
}

/* Whether a symbol's file lies under a folder of this name, such as "/Eigen/". If the program is
 * built there too, or beside the include/ or src/ that holds it, that is its own source tree. */
static bool is_in_foreign_folder(const struct symbol *symbol, const char *name)
{
    const struct module *module = symbol->location->module;
    if (!symbol->file || !module || !strcasestr(symbol->file, name))
        return false;
    /* Such as build/../include. The file need not exist here. */
    SCOPED char *file = string_printf("%s", symbol->file);
    for (char *up, *parent;
         (up = strstr(file, "/../")) && (parent = memrchr(file, '/', up - file));)
        memmove(parent, up + strlen("/.."), strlen(up + strlen("/..")) + 1);
    const char *found = strcasestr(file, name);
    if (!found)
        return false;
    SCOPED char *tree = string_printf("%.*s", (int)(found - file), file);
    size_t length = ends_with(tree, "/include") || ends_with(tree, "/src")
                        ? (size_t)(path_name(tree) - tree)
                        : strlen(tree) + strlen(name);
    return strncmp(module->path, file, length) != 0;
}

/* A library of headers keeps them in a folder that is named after its namespace. */
static bool is_of_header_library(const struct symbol *symbol, const char *name)
{
    const char *colons = strstr(name, "::"), *suffix = strrchr(symbol->file, '.');
    if (!colons || (suffix && equals_any(suffix, source_suffixes)))
        return false;
    SCOPED char *folder = string_printf("/%.*s/", (int)(colons - name), name);
    return is_in_foreign_folder(symbol, folder);
}

static enum role decide_native(const struct symbol *symbol)
{
    struct module *module = symbol->location->module;
    enum role role = module ? module_role(module) : ROLE_LIBRARY;
    if (symbol->file && contains_any(symbol->file, plumbing_files))
        return ROLE_PLUMBING;
    for (const char *const *folder = library_files; *folder; folder++)
        role = is_in_foreign_folder(symbol, *folder) ? MIN(role, ROLE_LIBRARY) : role;
    if (!symbol->function)
        return role;
    const char *name = short_name(symbol->location->run, symbol->function);
    /* A statically linked runtime or interpreter has no lines; the user's own cudaCheck does. */
    bool is_linked_in = !symbol->file && (continues_with_capital(name, "cuda") ||
                                          continues_with_capital(name, "Py"));
    if (is_linked_in || equals_any(name, plumbing_functions) ||
        starts_with_any(name, plumbing_prefixes))
        return ROLE_PLUMBING;
    bool is_library = starts_with_any(name, library_prefixes) ||
                      (symbol->file && is_of_header_library(symbol, name));
    return is_library ? MIN(role, ROLE_LIBRARY) : role;
}

static enum role decide_symbol(const struct symbol *symbol)
{
    const struct filters *filters = symbol->location->run->filters;
    if (filters && patterns_match(&filters->wrappers, symbol))
        return ROLE_PLUMBING;
    if (filters && patterns_match(&filters->mine, symbol))
        return ROLE_USER;
    if (symbol->location->kind == LOCATION_PYTHON)
        return decide_python(symbol);
    enum role role = decide_native(symbol);
    return role == ROLE_USER && !symbol->file ? ROLE_SOURCELESS : role;
}

enum role location_role(const struct location *location)
{
    const struct filters *filters = location->run->filters;
    return location->module && !(filters && filters->mine.count) ? module_role(location->module)
                                                                 : ROLE_USER;
}

enum role symbol_role(struct symbol *symbol)
{
    if (!symbol->role)
        symbol->role = decide_symbol(symbol);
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

const char *symbol_package(struct symbol *symbol)
{
    const struct location *location = symbol->location;
    if (!symbol->package)
        symbol->package = path_package(location->run, symbol->file ?: "") ?: "";
    return *symbol->package ? symbol->package : NULL;
}

bool location_is_import(const struct location *location)
{
    const char *file = location->kind == LOCATION_PYTHON ? location->symbols.items->file : NULL;
    return file && starts_with(file, "<frozen importlib");
}

/* libc only starts a thread or calls back, as pthread_once does. */
const struct frame *stack_asker(const struct frame *stack)
{
    stack_for_each (frame, stack) {
        struct module *module = frame->location->module;
        if (module && module_role(module) != ROLE_PLUMBING && !module_is_libc(module))
            return frame;
    }
    return NULL;
}

const char *stack_framework(const struct frame *stack)
{
    for (; stack && stack->has_python && stack->location->kind == LOCATION_NATIVE;
         stack = stack->caller) {
        struct module *module = stack->location->module;
        if (module && module_role(module) != ROLE_PLUMBING && !module_is_libc(module))
            return path_package(stack->location->run, module->path);
    }
    return NULL;
}
