/* Compiles only against a CPython whose headers agree with the constants of layout.h, and prints
 * every member of its row that does not. */
#if __has_include(<Python.h>) /* the linter has none */
#define Py_BUILD_CORE 1
#include <Python.h>

#include <frameobject.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "preload/stack/python/layout.h"

#include <stddef.h>

#ifdef Py_GIL_DISABLED
enum { PREFIX = FREE_THREADED };
#else
enum { PREFIX = 0 };
#endif

_Static_assert(PREFIX + OBJECT_TYPE == offsetof(PyObject, ob_type), "");
_Static_assert(PREFIX + OBJECT_LENGTH == offsetof(PyVarObject, ob_size), "");
_Static_assert(PREFIX + OBJECT_LENGTH == offsetof(PyASCIIObject, length), "");
_Static_assert(PREFIX + TYPE_DEALLOC == offsetof(PyTypeObject, tp_dealloc), "");
_Static_assert(PREFIX + TYPE_NAME == offsetof(PyTypeObject, tp_name), "");
_Static_assert(PREFIX + TYPE_ALLOC == offsetof(PyTypeObject, tp_alloc), "");
_Static_assert(PREFIX + BYTES_CONTENT == offsetof(PyBytesObject, ob_sval), "");
_Static_assert(PREFIX + STRING_STATE == offsetof(PyASCIIObject, state), "");
#if PY_MINOR_VERSION >= 11
_Static_assert(PREFIX + FRAME_OBJECT_FRAME == offsetof(PyFrameObject, f_frame), "");
_Static_assert((int)OWNER_GENERATOR == FRAME_OWNED_BY_GENERATOR, "");
#endif
#if PY_MINOR_VERSION >= 14
_Static_assert((int)OWNER_SHIM == FRAME_OWNED_BY_INTERPRETER, "");
_Static_assert((Py_TAG_BITS & ~REFERENCE_TAGS) == 0, "");
#elif PY_MINOR_VERSION >= 12
_Static_assert((int)OWNER_SHIM == FRAME_OWNED_BY_CSTACK, "");
#endif

#if PY_MINOR_VERSION >= 14 && defined Py_GIL_DISABLED
_Static_assert(COPIES_FIRST == offsetof(_PyCodeArray, entries), "");
_Static_assert(sizeof(int) == sizeof(_PyInterpreterFrame){0}.tlbc_index, "");
#endif

static struct python_layout expected = {
    .minor = PY_MINOR_VERSION,
    .prefix = PREFIX,
    .code_file = offsetof(PyCodeObject, co_filename),
    .code_first_line = offsetof(PyCodeObject, co_firstlineno),
    .code_arguments = offsetof(PyCodeObject, co_argcount),
    .ascii_content = sizeof(PyASCIIObject),
    .string_content = offsetof(PyUnicodeObject, data),
#if PY_MINOR_VERSION == 9
    .code_lines = offsetof(PyCodeObject, co_lnotab),
#else
    .code_lines = offsetof(PyCodeObject, co_linetable),
#endif
#if PY_MINOR_VERSION <= 10
    .thread_frame = offsetof(PyThreadState, frame),
    .frame_code = offsetof(PyFrameObject, f_code),
    .frame_previous = offsetof(PyFrameObject, f_back),
    .frame_position = offsetof(PyFrameObject, f_lasti),
    .frame_locals = offsetof(PyFrameObject, f_localsplus) / sizeof(void *),
    .code_name = offsetof(PyCodeObject, co_name),
#else
    .frame_previous = offsetof(_PyInterpreterFrame, previous),
    .frame_locals = offsetof(_PyInterpreterFrame, localsplus) / sizeof(void *),
    .frame_owner = offsetof(_PyInterpreterFrame, owner),
    .code_name = offsetof(PyCodeObject, co_qualname),
    .code_instructions = offsetof(PyCodeObject, co_code_adaptive),
    .code_first_traceable = offsetof(PyCodeObject, _co_firsttraceable),
#endif
#if PY_MINOR_VERSION == 10
    .thread_cframe = offsetof(PyThreadState, cframe),
    .cframe_previous = offsetof(CFrame, previous),
#endif
#if PY_MINOR_VERSION == 11
    .frame_is_entry = offsetof(_PyInterpreterFrame, is_entry),
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    .thread_cframe = offsetof(PyThreadState, cframe),
    .cframe_frame = offsetof(_PyCFrame, current_frame),
    .cframe_previous = offsetof(_PyCFrame, previous),
    .frame_code = offsetof(_PyInterpreterFrame, f_code),
    .frame_position = offsetof(_PyInterpreterFrame, prev_instr),
#endif
#if PY_MINOR_VERSION >= 13
    .thread_frame = offsetof(PyThreadState, current_frame),
    .frame_code = offsetof(_PyInterpreterFrame, f_executable),
    .frame_position = offsetof(_PyInterpreterFrame, instr_ptr),
#endif
#if PY_MINOR_VERSION >= 14 && defined Py_GIL_DISABLED
    .frame_copy = offsetof(_PyInterpreterFrame, tlbc_index),
    .code_copies = offsetof(PyCodeObject, co_tlbc),
#endif
};

#define STATE(...)                                   \
    ((union {                                        \
         PyASCIIObject string;                       \
         uint16_t halves[sizeof(PyASCIIObject) / 2]; \
     }){.string.state = {__VA_ARGS__}}               \
         .halves[(PREFIX + STRING_STATE) / 2])

int main(void)
{
    int shift = expected.string_shift = __builtin_ctz(STATE(.kind = 1));
    if (STATE(.kind = 7) != STRING_WIDTH << shift ||
        STATE(.compact = 1) != STRING_IS_COMPACT << shift ||
        STATE(.ascii = 1) != STRING_IS_ASCII << shift)
        puts("the state of a string differs");

    const struct python_layout *row = python_layouts;
    while (row->minor != expected.minor || row->prefix != expected.prefix)
        if (++row == python_layouts + PYTHON_LAYOUTS)
            return 1;
    const uint8_t *ours = (const uint8_t *)row, *theirs = (const uint8_t *)&expected;
    for (size_t i = 0; i < sizeof expected; i++)
        if (ours[i] != theirs[i])
            printf("member %zu is %d, not %d\n", i, theirs[i], ours[i]);
}
#endif
