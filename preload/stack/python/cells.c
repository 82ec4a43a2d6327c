#include "preload/stack/python/cells.h"

#include "common/system.h"
#include "common/text.h"
#include "preload/loader/symbols.h"
#include "preload/stack/python/interpreter.h"

#include <errno.h>
#include <string.h>

#define FOLDER "/ipykernel_"
/* IPython keeps a text without its last newlines, so we try it with up to this many. */
enum { MAX_NEWLINES = 3 };

/* Every supported version has these, and none of them runs Python code. */
int Py_AddPendingCall(int (*function)(void *), void *argument);
void *PyImport_AddModule(const char *name);
void *PyModule_GetDict(void *module);
int PyDict_Next(void *dictionary, ssize_t *position, void **key, void **value);
const char *PyUnicode_AsUTF8AndSize(void *string, ssize_t *length);
void PyErr_Clear(void);
#define PYTHON(name)                                      \
    ({                                                    \
        static typeof(&name) _Atomic found_;              \
        found_ ?: (found_ = symbol_first(#name).address); \
    })

static cell_function *announce;
static _Atomic bool is_pending;

void cells_init(cell_function *function)
{
    announce = function;
}

/* MurmurHash2 of a text and some newlines, with the seed of Jupyter's debugging protocol. */
static uint32_t cell_hash(const char *text, size_t length, size_t newlines)
{
    const uint32_t seed = 0xc70f6907, factor = 0x5bd1e995;
    size_t total = length + newlines;
    uint32_t hash = seed ^ total, word = 0;
    for (size_t i = 0; i < total; i++) {
        word |= (uint32_t)(i < length ? (uint8_t)text[i] : '\n') << i % 4 * 8;
        if (i % 4 == 3) {
            word *= factor;
            hash = hash * factor ^ (word ^ word >> 24) * factor;
            word = 0;
        }
    }
    if (total % 4)
        hash = (hash ^ word) * factor;
    hash = (hash ^ hash >> 13) * factor;
    return hash ^ hash >> 15;
}

/* NULL if the object is no string. */
static const char *string_text(void *object, ssize_t *length)
{
    const char *text = PYTHON(PyUnicode_AsUTF8AndSize)(object, length);
    if (!text)
        PYTHON(PyErr_Clear)();
    return text;
}

/* The N of _iN, or else 0. */
static uint64_t input_number(const char *name)
{
    if (!name || strncmp(name, "_i", 2) != 0)
        return 0;
    uint64_t number = 0;
    for (name += 2; *name >= '0' && *name <= '9' && number < UINT32_MAX; name++)
        number = 10 * number + (*name - '0');
    return *name ? 0 : number;
}

/* On the main thread, with the GIL, between two instructions. */
static int announce_new_cells(void *unused)
{
    static uint64_t latest;
    is_pending = false;
    void *module = PYTHON(PyImport_AddModule)("__main__"), *name, *value;
    if (!module) {
        PYTHON(PyErr_Clear)();
        return 0;
    }
    void *variables = PYTHON(PyModule_GetDict)(module);
    uint64_t known = latest;
    for (ssize_t position = 0, length; PYTHON(PyDict_Next)(variables, &position, &name, &value);) {
        uint64_t number = input_number(string_text(name, &length));
        const char *text = number > known ? string_text(value, &length) : NULL;
        for (size_t newlines = 0; text && newlines <= MAX_NEWLINES; newlines++)
            announce(cell_hash(text, length, newlines), number);
        latest = text && number > latest ? number : latest;
    }
    (void)unused;
    return 0;
}

/* Not so in a forked child, where the interpreter's locks may not be usable yet. */
static bool is_own_cell(struct capture_text file)
{
    if (!memmem(file.bytes, file.length, FOLDER, strlen(FOLDER)))
        return false;
    TEXT_BUFFER(folder, 32);
    text_format(&folder, FOLDER "%d/", (int)SYS(getpid));
    return memmem(file.bytes, file.length, folder.bytes, folder.length);
}

void cells_notice(struct capture_text file)
{
    /* Without a GIL, another thread could change the variables while we read them. */
    if (!is_own_cell(file) || !announce || interpreter.layout.prefix == FREE_THREADED ||
        symbol_first("PyGILState_GetThisThreadState").address != interpreter.this_thread_state ||
        atomic_exchange(&is_pending, true))
        return;
    int saved_errno = errno;
    if (PYTHON(Py_AddPendingCall)(announce_new_cells, NULL) != 0)
        is_pending = false;
    errno = saved_errno;
}
