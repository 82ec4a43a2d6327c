#include "preload/tensors/roots.h"

#include "preload/tensors/frames.h"

/* A way from a variable of the user's wins over one from a library's that is this much shorter. */
enum { HEAD_START = 4, MOST_FRAMES = 100000 };

struct frames {
    const void **items; /* the outermost of each thread last */
    size_t count, capacity;
    size_t own_start, own_end; /* this thread's */
};

static bool is_users(object *code)
{
    const char *file = python_text(PYTHON_MEMBER(object *, code, interpreter.layout.code_file));
    return !strstr(file, "-packages/") && !strstr(file, "/lib/python") &&
           !strstr(file, "/lib64/python") && !strstr(file, "<frozen ");
}

static bool has_name(object *names, object *name)
{
    for (ssize_t i = 0; i < python.PyTuple_Size(names); i++)
        if (python.PyTuple_GetItem(names, i) == name)
            return true;
    return false;
}

/* A frame has its plain variables, then its cells. From 3.11, an argument that is a cell has only
 * the first of those places. Before 3.12 the tuples are new, but their strings are the code's. */
static void add_variables(struct web *web, const void *frame, bool is_own)
{
    object *code = frame_code(frame);
    OWNED object *plain = python_result(python.PyObject_GetAttrString(code, "co_varnames"));
    OWNED object *cells = python_result(python.PyObject_GetAttrString(code, "co_cellvars"));
    OWNED object *free = python_result(python.PyObject_GetAttrString(code, "co_freevars"));
    object *groups[] = {plain, cells, free};
    size_t place = 0;
    for (int group = 0; plain && cells && free && group < 3; group++) {
        for (ssize_t i = 0; i < python.PyTuple_Size(groups[group]); i++) {
            object *name = python.PyTuple_GetItem(groups[group], i);
            if (group == 1 && interpreter.layout.minor >= 11 && has_name(plain, name))
                continue;
            object *value = frame_variable(frame, place++);
            /* Another thread's frame may be half cleared, so what we can check, we do. */
            if (is_own || !web->is_counted || web_find(web, value))
                web_add_root(web, value,
                             (struct root){HOLDER_VARIABLE, python_text(name), NULL, code});
        }
    }
}

static void add_traceback(struct frames *frames, object *traceback)
{
    enum { NEXT_WORD = 2, FRAME_WORD = 3 };
    size_t first = frames->count;
    for (; type_of(traceback) == python.PyTraceBack_Type && frames->count < MOST_FRAMES;
         traceback = ((object **)traceback)[NEXT_WORD])
        vector_push(frames, frame_of_object(((object **)traceback)[FRAME_WORD]));
    for (size_t last = frames->count; first + 1 < last; first++, last--) {
        const void *outer = frames->items[first];
        frames->items[first] = frames->items[last - 1];
        frames->items[last - 1] = outer;
    }
}

/* The frames that an exception is leaving, or has ended the program in, count as running. */
static struct frames list_frames(struct web *web, enum search_reason reason)
{
    struct frames frames = {0};
    if (reason == SEARCH_AT_EXIT)
        add_traceback(&frames, python_global("sys", "last_traceback"));
    vector_for_each (node, &web->nodes)
        if (reason == SEARCH_AT_OOM && web->is_counted && node->outside_references > 0)
            add_traceback(&frames, node->value);
    threads_for_each (thread_state) {
        size_t start = frames.count;
        frames_for_each (frame, thread_state)
            vector_push(&frames, frame);
        if (thread_state == python.PyThreadState_Get())
            frames.own_start = start, frames.own_end = frames.count;
    }
    return frames;
}

static void add_frames(struct web *web, const struct frames *frames, bool of_user)
{
    for (size_t i = frames->count; i-- && web_may_go_on(web);)
        if (is_users(frame_code(frames->items[i])) == of_user)
            add_variables(web, frames->items[i], i >= frames->own_start && i < frames->own_end);
}

static object *globals_of(object *module)
{
    return is_instance(module, python.PyModule_Type) ? python.PyModule_GetDict(module) : NULL;
}

static void add_globals(struct web *web, const char *module_name, object *module, bool only_public)
{
    dict_for_each (key, value, globals_of(module)) {
        const char *name = python_text(key);
        if (!only_public || *name != '_')
            web_add_root(web, value, (struct root){HOLDER_VARIABLE, name, module_name, NULL});
    }
}

void roots_spread(struct web *web, enum search_reason reason)
{
    object *modules = python.PyImport_GetModuleDict(), *script = python_item(modules, "__main__");
    dict_for_each (name, module, modules)
        web_close(web, globals_of(module));
    struct frames frames = list_frames(web, reason);
    add_globals(web, NULL, script, true);
    add_frames(web, &frames, true);
    web_spread(web, 1);
    /* IPython has obscure ways to the last error too. */
    web_add_root(web, python_global("sys", "last_traceback"),
                 (struct root){HOLDER_VARIABLE, "last_traceback", "sys", NULL});
    web_spread(web, HEAD_START - 1);
    add_globals(web, NULL, script, false);
    dict_for_each (name, module, modules)
        add_globals(web, python_text(name), module, false);
    web_spread(web, INT32_MAX);
    add_frames(web, &frames, false);
    web_spread_fully(web);
    vector_deinit(&frames);
}
