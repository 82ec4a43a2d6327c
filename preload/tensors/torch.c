#include "preload/tensors/torch.h"

#include "collector/base/pages.h"
#include "preload/tensors/backward.h"
#include "preload/tensors/frames.h"

enum { MOST_TRIES = 200, MOST_PYTHON_BLOCKS = 20000000 };

struct torch_objects torch;

static object *function_switch; /* a torch._C.DisableTorchFunction */
static size_t impl_word;
static bool is_inspecting;

static object *kept_type(const char *module, const char *name)
{
    object *type = python_global(module, name);
    python.Py_IncRef(type);
    return type_has(type_of(type), IS_TYPE) ? type : NULL;
}

static const void *kept_code(object *function)
{
    return type_of(function) == python.PyFunction_Type
               ? python_result(python.PyObject_GetAttrString(function, "__code__"))
               : NULL;
}

const struct getter *type_getter(object *type, const char *name)
{
    for (; type; type = python.PyType_GetSlot(type, SLOT_BASE))
        for (const struct getter *getter = python.PyType_GetSlot(type, SLOT_GETTERS);
             getter && getter->name; getter++)
            if (strcmp(getter->name, name) == 0)
                return getter;
    return NULL;
}

static bool find_objects(void)
{
    object *switch_type = kept_type("torch._C", "DisableTorchFunction");
    return switch_type && (torch.tensor = kept_type("torch._C", "TensorBase")) &&
           (torch.parameter = kept_type("torch.nn.parameter", "Parameter")) &&
           (torch.module = kept_type("torch.nn.modules.module", "Module")) &&
           (torch.optimizer = kept_type("torch.optim.optimizer", "Optimizer")) &&
           (torch.out_of_memory = kept_type("torch._C", "OutOfMemoryError")) &&
           (torch.saved_tensor = kept_type("torch._C._autograd", "SavedTensor")) &&
           (torch.grad = type_getter(torch.tensor, "grad")) &&
           (torch.grad_fn = type_getter(torch.tensor, "grad_fn")) &&
           (torch.base = type_getter(torch.tensor, "_base")) &&
           (torch.is_leaf = type_getter(torch.tensor, "is_leaf")) &&
           (torch.backward_code =
                kept_code(python_global("torch.autograd.graph", "_engine_run_backward"))) &&
           (torch.call_code =
                kept_code(python_item(python_attributes(torch.module), "_wrapped_call_impl"))) &&
           (function_switch =
                python_result(python.PyObject_CallFunctionObjArgs(switch_type, NULL)));
}

static bool leads_to(object *wrapper, const struct tensor_impl *impl, uint64_t block)
{
    if (!is_instance(wrapper, torch.tensor))
        return false;
    /* Older versions have a flag before it. */
    const void *const *words = (const void *const *)wrapper;
    impl_word = words[2] == impl ? 2 : 3;
    return words[impl_word] == impl &&
           range_is_readable((uintptr_t)impl->storage, sizeof *impl->storage) &&
           tensor_address(wrapper) == block;
}

enum torch_finding torch_find(object *wrapper, const struct tensor_impl *impl, uint64_t block)
{
    static int tries;
    if (!tries++) {
        if (!interpreter_is_loaded() || interpreter.layout.prefix == FREE_THREADED ||
            !python_find() || !python.PyGC_Disable)
            return TORCH_UNKNOWN;
        int was_collecting = python.PyGC_Disable();
        bool is_found = find_objects() && backward_watch();
        if (was_collecting)
            python.PyGC_Enable();
        if (!is_found)
            return TORCH_UNKNOWN;
    }
    return leads_to(wrapper, impl, block) ? TORCH_FOUND
           : tries < MOST_TRIES           ? TORCH_NOT_YET
                                          : TORCH_UNKNOWN;
}

bool inspection_begin(struct inspection *inspection)
{
    if (is_inspecting || interpreter.is_finalizing() || !(inspection->thread = thread_enter()))
        return false;
    is_inspecting = true;
    python.PyErr_Fetch(&inspection->error[0], &inspection->error[1], &inspection->error[2]);
    inspection->was_collecting = python.PyGC_Disable();
    inspection->is_in_backward = backward_is_running();
    OWNED object *entered =
        python_result(python.PyObject_CallMethod(function_switch, "__enter__", NULL));
    if (!entered)
        inspection_end(inspection);
    return entered;
}

void inspection_end(struct inspection *inspection)
{
    python.Py_DecRef(python_result(python.PyObject_CallMethod(function_switch, "__exit__", NULL)));
    if (inspection->was_collecting)
        python.PyGC_Enable();
    python.PyErr_Restore(inspection->error[0], inspection->error[1], inspection->error[2]);
    is_inspecting = false;
    thread_leave(inspection->thread);
}

/* data_ptr() would copy a lazy clone, and warn about a fake tensor. */
uint64_t tensor_address(const object *value)
{
    const struct tensor_impl *impl =
        is_instance(value, torch.tensor) ? ((struct tensor_impl *const *)value)[impl_word] : NULL;
    const struct data_pointer *data = impl && impl->storage ? &impl->storage->data : NULL;
    return data && data->device.type == DEVICE_TYPE_CUDA ? (uintptr_t)data->data : 0;
}

object *torch_get(object *value, const struct getter *getter)
{
    object *result = python_result(getter->get(value, getter->closure));
    if (result != python._Py_NoneStruct)
        return result;
    python.Py_DecRef(result);
    return NULL;
}

static object *tensor_get(object *tensor, const struct getter *getter)
{
    return ((void *const *)tensor)[impl_word] ? torch_get(tensor, getter) : NULL;
}

object *tensor_base(object *tensor)
{
    return tensor_get(tensor, torch.base);
}

/* To ask a view for its graph may rebuild that, so views are left to their bases. */
object *tensor_graph(object *tensor)
{
    OWNED object *base = tensor_base(tensor);
    return base ? NULL : tensor_get(tensor, torch.grad_fn);
}

/* To ask any other tensor for its gradient gives a warning. */
object *tensor_gradient(object *tensor)
{
    OWNED object *base = tensor_base(tensor);
    OWNED object *is_leaf = base ? NULL : tensor_get(tensor, torch.is_leaf);
    return is_leaf == python._Py_TrueStruct ? tensor_get(tensor, torch.grad) : NULL;
}

/* Not if the program has replaced it by a function of its own. */
static object *call_builtin(const char *module, const char *name)
{
    object *function = python_global(module, name);
    return type_of(function) == python.PyCFunction_Type
               ? python_result(python.PyObject_CallFunctionObjArgs(function, NULL))
               : NULL;
}

object *list_all_objects(void)
{
    OWNED object *blocks = call_builtin("sys", "getallocatedblocks");
    return blocks && python.PyLong_AsLongLong(blocks) < MOST_PYTHON_BLOCKS
               ? call_builtin("gc", "get_objects")
               : NULL;
}
