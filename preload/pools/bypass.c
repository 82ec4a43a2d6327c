#include "preload/pools/bypass.h"

#include "common/pool_names.h"
#include "common/settings.h"
#include "common/text.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/environment.h"
#include "preload/runtime/notes.h"

#include <string.h>
#include <unistd.h>

/* It lists the switches that we set, so that a child can tell them from the user's. */
#define MARKER "_GPUMEMTRACE_BYPASS"

static const char *const switches[] = {XLA_SWITCH, XLA_START_SWITCH, TENSORFLOW_SWITCH,
                                       ARROW_SWITCH, PYTHON_SWITCH};

static void add_item(struct text *list, const char *name, const char *value)
{
    text_format(list, "%s%s=%q", list->length ? ", " : "", name, value);
}

void bypass_pools(void)
{
    const char *inherited = environment_get(environ, MARKER) ?: "";
    bool is_python = symbol_first("Py_Initialize").address;
    bool is_free_threaded = symbol_first("_Py_MergeZeroLocalRefcount").address;
    TEXT_BUFFER(ours, 256);
    TEXT_BUFFER(theirs, 256);
    for (size_t i = 0; i < sizeof switches / sizeof *switches; i++) {
        TEXT_BUFFER(name, 32);
        text_add_bytes(&name, switches[i], strcspn(switches[i], "="));
        const char *wanted = switches[i] + name.length + 1;
        const char *value = environment_get(environ, name.bytes);
        bool is_pythons = strcmp(switches[i], PYTHON_SWITCH) == 0;
        if (value && !(strstr(inherited, switches[i]) && strcmp(value, wanted) == 0))
            add_item(&theirs, name.bytes, value);
        else if (is_pythons && is_free_threaded) /* which would refuse to start */
            environment_put("PYTHONMALLOC=");
        else if (value || ((!is_pythons || is_python) && environment_put(switches[i])))
            add_item(&ours, name.bytes, wanted);
    }
    TEXT_BUFFER(marker, sizeof ours_storage + sizeof MARKER);
    text_format(&marker, MARKER "=%s", ours.bytes);
    environment_put(marker.bytes);
    if (ours.length)
        process_note(0,
                     "GPUMEMTRACE_POOLS=bypass set %s. Without those pools, the program's speed "
                     "and peak are not its usual ones.",
                     ours.bytes);
    if (theirs.length)
        process_note(0, "GPUMEMTRACE_POOLS=bypass left what was set already: %s.", theirs.bytes);
}
