/* Fills pool:cupy through CuPy's MemoryHook. A hook that is entered in the usual way serves one
 * thread. So, as cupy.cuda.memory is imported, we replace the two functions with which it will ask
 * for a thread's hooks, and add ours to every answer. Any thread that holds the GIL. */
#include "common/pool_names.h"
#include "preload/loader/router.h"
#include "preload/loader/symbols.h"
#include "preload/pools/pool.h"
#include "preload/python/api.h"

#include <dlfcn.h>

static const struct pool arrays = {CUPY_POOL, POOL_OWNS_SEGMENTS | POOL_ENDS_WITH_SEGMENTS};
static object *our_hooks; /* a dict with one */
static int (*real_has_hooks)(int);
static object *(*real_get_hooks)(int);

/* Negative if the call has no such number. */
static long long argument(object *const *values, object *names, const char *name)
{
    for (ssize_t i = names ? python.PyTuple_Size(names) : 0; i-- > 0;) {
        if (python.PyUnicode_CompareWithASCIIString(python.PyTuple_GetItem(names, i), name) != 0)
            continue;
        long long value = python.PyLong_AsLongLong(values[i]);
        if (value >= 0)
            return value;
        python.PyErr_Clear();
    }
    return -1;
}

/* The hook is also called on the way out of an interrupt, or of any other error. */
static bool is_out_of_memory(void)
{
    object *type, *value, *traceback;
    python.PyErr_GetExcInfo(&type, &value, &traceback);
    bool matches = python.PyErr_GivenExceptionMatches(type, *python.PyExc_MemoryError);
    python.Py_DecRef(type);
    python.Py_DecRef(value);
    python.Py_DecRef(traceback);
    return matches;
}

static object *after_malloc(object *self, object *const *arguments, ssize_t count, object *names)
{
    (void)self;
    long long bytes = argument(arguments + count, names, "mem_size"),
              address = argument(arguments + count, names, "mem_ptr");
    /* Its `device_id` is that of the device on which the pool was first used. */
    if (address < 0)
        pool_note_unknown("CuPy", "arrays");
    else if (address && bytes > 0)
        pool_allocate(arrays, address, bytes, CURRENT_DEVICE, TAG_NONE, STACK_START());
    else if (!address && bytes && is_out_of_memory())
        pool_fail(arrays, bytes > 0 ? bytes : UNKNOWN_REQUEST, CURRENT_DEVICE, STACK_START());
    return python.Py_BuildValue("");
}

static object *before_free(object *self, object *const *arguments, ssize_t count, object *names)
{
    (void)self;
    long long address = argument(arguments + count, names, "mem_ptr");
    if (address > 0)
        pool_free(arrays, address, NULL);
    return python.Py_BuildValue("");
}

static int has_hooks(int skips_dispatch)
{
    (void)skips_dispatch;
    return true;
}

static object *get_hooks(int skips_dispatch)
{
    int has_own = real_has_hooks(skips_dispatch);
    if (!has_own) {
        python.Py_IncRef(our_hooks);
        return our_hooks;
    }
    object *own = has_own > 0 ? real_get_hooks(skips_dispatch) : NULL;
    object *all = own ? python.PyDict_Copy(our_hooks) : NULL;
    if (all && python.PyDict_Update(all, own) != 0) {
        python.Py_DecRef(all);
        all = NULL;
    }
    python.Py_DecRef(own);
    return all;
}

/* What it makes lives as long as the process. */
static bool make_hooks(object *module)
{
    static struct method methods[] = {
        {"malloc_postprocess", after_malloc, FASTCALL_WITH_KEYWORDS, NULL},
        {"free_preprocess", before_free, FASTCALL_WITH_KEYWORDS, NULL}};
    object *hook = python.PyObject_CallMethod(module, "MemoryHook", NULL);
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        object *function = hook ? python.PyCFunction_NewEx(&methods[i], NULL, NULL) : NULL;
        if (!function || python.PyObject_SetAttrString(hook, methods[i].name, function) != 0)
            return false;
    }
    return (our_hooks = python.Py_BuildValue("{sO}", "gpumemtrace", hook));
}

/* Cython's modules find each other's functions in capsules that are named by their C types. */
static bool install(void)
{
    object *module = python.PyImport_ImportModule("cupy.cuda.memory_hook");
    object *exports = module ? python.PyObject_GetAttrString(module, "__pyx_capi__") : NULL;
    object *has = exports ? python.PyDict_GetItemString(exports, "_has_memory_hooks") : NULL;
    object *get = has ? python.PyDict_GetItemString(exports, "get_memory_hooks") : NULL;
    return get &&
           (real_has_hooks = python.PyCapsule_GetPointer(has, "int (int __pyx_skip_dispatch)")) &&
           (real_get_hooks =
                python.PyCapsule_GetPointer(get, "PyObject *(int __pyx_skip_dispatch)")) &&
           make_hooks(module) && python.PyCapsule_SetPointer(get, get_hooks) == 0 &&
           python.PyCapsule_SetPointer(has, has_hooks) == 0;
}

/* Python looks up a module's entry point just before it calls it. The look-up goes on unchanged. */
static bool watch_imports(const void *caller, void *handle, const char *name, struct detour *detour)
{
    (void)caller, (void)detour;
    const struct link_map *module = handle;
    if (strcmp(name, "PyInit_memory") != 0 || handle == RTLD_DEFAULT || handle == RTLD_NEXT ||
        !strstr(module->l_name, "/cupy/cuda/memory.") || our_hooks || !python_find() ||
        !python.PyGILState_Check())
        return false;
    if (!install()) {
        python.PyErr_Clear();
        pool_note_unknown("CuPy", "arrays");
    }
    return false;
}
DLSYM_ROUTE(watch_imports);
