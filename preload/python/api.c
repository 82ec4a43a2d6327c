#include "preload/python/api.h"

#include "preload/loader/symbols.h"

#include <dlfcn.h>

struct python_api python;

bool python_find(void)
{
#define FIND(name) (python.name = REAL(dlsym)(RTLD_DEFAULT, #name))
#define FUNCTION(result, name, ...) FIND(name) &&
#define OBJECT(name) FIND(name) &&
    if (!(PYTHON_FUNCTIONS(FUNCTION) PYTHON_OBJECTS(OBJECT) FIND(PyExc_MemoryError)))
        return false;
    if (!FIND(PyGC_Disable) || !FIND(PyGC_Enable))
        dlerror();
    return true;
}

object *python_result(object *result)
{
    if (!result)
        python.PyErr_Clear();
    return result;
}

const char *python_text(object *string)
{
    if (!type_has(type_of(string), IS_STRING))
        return "";
    const char *text = python.PyUnicode_AsUTF8AndSize(string, NULL);
    if (!text)
        python.PyErr_Clear();
    return text ?: "";
}

object *python_item(object *dict, const char *key)
{
    return type_has(type_of(dict), IS_DICT) ? python.PyDict_GetItemString(dict, key) : NULL;
}

object *python_global(const char *module, const char *name)
{
    object *found = python_item(python.PyImport_GetModuleDict(), module);
    return is_instance(found, python.PyModule_Type)
               ? python_item(python.PyModule_GetDict(found), name)
               : NULL;
}

object *python_attributes(object *value)
{
    /* The object keeps it alive. */
    OWNED object *dict = value ? python_result(python.PyObject_GenericGetDict(value, NULL)) : NULL;
    return dict;
}

bool python_next_item(object *dict, ssize_t *position, object **key, object **value)
{
    return (*position || type_has(type_of(dict), IS_DICT)) &&
           python.PyDict_Next(dict, position, key, value);
}

void python_traverse(object *value, int (*visit)(object *referent, void *context), void *context)
{
    int (*traverse)(object *, typeof(visit), void *) =
        value && python.PyObject_GC_IsTracked(value)
            ? python.PyType_GetSlot(type_of(value), SLOT_TRAVERSE)
            : NULL;
    if (traverse)
        traverse(value, visit, context);
}
