/* CPython's C API, found at run time. Any thread that holds the GIL. */
#pragma once

#include "preload/stack/python/layout.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct python_object object;
typedef object *fast_function(object *self, object *const *arguments, ssize_t count, object *names);

/* PyMethodDef */
struct method {
    const char *name;
    fast_function *function;
    int flags;
    const char *help;
};
enum { FASTCALL_WITH_KEYWORDS = 0x82 };

/* PyGetSetDef */
struct getter {
    const char *name;
    object *(*get)(object *self, void *closure);
    void *set, *help, *closure;
};

/* PyMemberDef */
struct member {
    const char *name;
    int type;
    ssize_t offset;
    int flags;
    const char *help;
};
enum { MEMBER_OBJECT = 6, MEMBER_OBJECT_EX = 16 };

/* These numbers are part of the stable ABI. */
enum type_slot {
    SLOT_MAPPING_LENGTH = 4,
    SLOT_SEQUENCE_LENGTH = 45,
    SLOT_BASE = 48,
    SLOT_TRAVERSE = 71,
    SLOT_MEMBERS = 72,
    SLOT_GETTERS = 73,
};
enum type_flag {
    IS_HEAP_TYPE = 9,
    IS_LIST = 25,
    IS_TUPLE = 26,
    IS_STRING = 28,
    IS_DICT = 29,
    IS_EXCEPTION = 30,
    IS_TYPE = 31
};

/* Every supported version has these. */
// clang-format off
#define PYTHON_FUNCTIONS(X) \
    X(int, PyGILState_Check, void) \
    X(void *, PyThreadState_Get, void) \
    X(void *, PyThreadState_Next, void *) \
    X(void *, PyInterpreterState_Get, void) \
    X(void *, PyInterpreterState_ThreadHead, void *) \
    X(void, Py_IncRef, object *) \
    X(void, Py_DecRef, object *) \
    X(object *, PyImport_ImportModule, const char *) \
    X(object *, PyImport_GetModuleDict, void) \
    X(object *, PyModule_GetDict, object *) \
    X(object *, PyObject_GetAttrString, object *, const char *) \
    X(int, PyObject_SetAttrString, object *, const char *, object *) \
    X(object *, PyObject_GenericGetDict, object *, void *) \
    X(object *, PyObject_CallMethod, object *, const char *, const char *, ...) \
    X(object *, PyObject_CallFunctionObjArgs, object *, ...) \
    X(int, PyObject_GC_IsTracked, object *) \
    X(unsigned long, PyType_GetFlags, object *) \
    X(void *, PyType_GetSlot, object *, int) \
    X(int, PyType_IsSubtype, object *, object *) \
    X(object *, PyCFunction_NewEx, struct method *, object *, object *) \
    X(object *, PyWeakref_NewRef, object *, object *) \
    X(object *, Py_BuildValue, const char *, ...) \
    X(object *, PyDict_GetItemString, object *, const char *) \
    X(int, PyDict_Next, object *, ssize_t *, object **, object **) \
    X(object *, PyDict_Copy, object *) \
    X(int, PyDict_Update, object *, object *) \
    X(ssize_t, PyTuple_Size, object *) \
    X(object *, PyTuple_GetItem, object *, ssize_t) \
    X(ssize_t, PyList_Size, object *) \
    X(object *, PyList_GetItem, object *, ssize_t) \
    X(int, PyUnicode_CompareWithASCIIString, object *, const char *) \
    X(const char *, PyUnicode_AsUTF8AndSize, object *, ssize_t *) \
    X(long long, PyLong_AsLongLong, object *) \
    X(void *, PyCapsule_GetPointer, object *, const char *) \
    X(int, PyCapsule_SetPointer, object *, void *) \
    X(void, PyErr_Clear, void) \
    X(void, PyErr_Fetch, object **, object **, object **) \
    X(void, PyErr_Restore, object *, object *, object *) \
    X(void, PyErr_GetExcInfo, object **, object **, object **) \
    X(int, PyErr_GivenExceptionMatches, object *, object *)
#define PYTHON_OBJECTS(X) \
    X(_Py_NoneStruct) X(_Py_TrueStruct) X(PyModule_Type) X(PyTraceBack_Type) \
    X(PyCFunction_Type) X(PyFunction_Type) X(PyMethodDescr_Type)
// clang-format on

/* Valid once python_find has succeeded. */
extern struct python_api {
#define X(result, name, ...) result (*name)(__VA_ARGS__);
    PYTHON_FUNCTIONS(X)
#undef X
#define X(name) object *name;
    PYTHON_OBJECTS(X)
#undef X
    object **PyExc_MemoryError;
    int (*PyGC_Disable)(void), (*PyGC_Enable)(void); /* NULL before 3.10 */
} python;

/* It needs no GIL. */
bool python_find(void);

/* The rest is for a build that has a GIL. None of it runs Python code or leaves an error set, and
 * each takes NULL for an object. */

static inline object *type_of(const object *value)
{
    return value ? PYTHON_MEMBER(object *, value, OBJECT_TYPE) : NULL;
}

static inline bool type_has(object *type, enum type_flag flag)
{
    return type && python.PyType_GetFlags(type) >> flag & 1;
}

static inline bool is_instance(const object *value, object *type)
{
    return value && python.PyType_IsSubtype(type_of(value), type);
}

static inline void drop_reference(object **value)
{
    python.Py_DecRef(*value);
}
/* For a variable that owns its reference. */
#define OWNED __attribute__((cleanup(drop_reference)))

/* Passes a call's result on, and clears the error if there is none. */
object *python_result(object *result);
/* "" unless it is a string that has a UTF-8 form. It lasts as long as the object. */
const char *python_text(object *string);
/* Borrowed; NULL unless `dict` is one and has the key. */
object *python_item(object *dict, const char *key);
/* Borrowed: a global of a module that has been imported, or NULL. */
object *python_global(const char *module, const char *name);
/* Borrowed: the object's __dict__, or NULL. */
object *python_attributes(object *value);
/* PyDict_Next, which gives nothing for an object that is no dict. */
bool python_next_item(object *dict, ssize_t *position, object **key, object **value);
/* Calls `visit` with each object that `value` refers to, as far as Python's collector knows, until
 * that gives non-zero. */
void python_traverse(object *value, int (*visit)(object *referent, void *context), void *context);

#define dict_for_each(key, value, dict)                              \
    for (object * key, *value, *dict_ = (dict); dict_; dict_ = NULL) \
        for (ssize_t position_ = 0; python_next_item(dict_, &position_, &key, &value);)
