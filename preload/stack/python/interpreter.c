#include "preload/stack/python/interpreter.h"

#include "collector/base/lock.h"
#include "common/system.h"
#include "preload/arch/arch.h"
#include "preload/loader/symbols.h"
#include "preload/loader/unload.h"
#include "preload/stack/modules/eh_frame.h"
#include "preload/stack/python/release.h"

typedef void dealloc_function(void *object);

struct interpreter interpreter;
_Atomic uint32_t code_deaths[1 << DEATH_COUNTER_BITS];

static struct lock lock;
static _Atomic uint32_t interpreter_module; /* set last */
static uintptr_t interpreter_bias;
static bool is_permanent;
static _Atomic uint64_t seen_epoch;

static dealloc_function *_Atomic *dealloc_slot;
static dealloc_function *real_dealloc;
static _Atomic bool is_counting;

/* Returns 0 for anything older than 3.9. */
static uint64_t minor_version(const struct link_map *map)
{
    const unsigned long *version = symbol_in(map, "Py_Version");
    if (version)
        return *version >> 24 == 3 ? *version >> 16 & 0xff : 0;
    /* Before 3.11 the version is only offered as text, which a call would format anew. */
    return symbol_in(map, "Py_NewRef") ? 10 : symbol_in(map, "PyCMethod_New") ? 9 : 0;
}

/* Returns NULL, after a note, for an interpreter that we cannot read. */
static const struct python_layout *find_layout(const struct link_map *map, note_function *add_note)
{
    enum { RELEASE_CANDIDATE = 0xc };
    uint64_t minor = minor_version(map);
    const unsigned long *version = symbol_in(map, "Py_Version");
    const char *kind = "this version";
    uint8_t prefix = symbol_in(map, "_Py_DecRefShared") ? FREE_THREADED : 0;
    if (minor < 13 && symbol_in(map, "_Py_ForgetReference")) /* larger objects */
        kind = "a build that traces references";
    else if (version && (*version >> 4 & 0xf) < RELEASE_CANDIDATE)
        kind = "a preview";
    else
        for (size_t i = 0; i < PYTHON_LAYOUTS; i++)
            if (python_layouts[i].minor == minor && python_layouts[i].prefix == prefix)
                return &python_layouts[i];
    add_note(0,
             "Stacks have no Python frames: they are read from CPython 3.9 to 3.15, "
             "but not from %s.",
             kind);
    return NULL;
}

static struct code_range function_at(const struct module *module, uintptr_t address)
{
    struct unwind_entry entry;
    if (eh_frame_find(module, address, &entry) != ENTRY_FOUND)
        return (struct code_range){0};
    return (struct code_range){entry.start, entry.end};
}

/* The cold part has no dynamic symbol, but hundreds of conditional jumps lead to it. Bytes that
 * only look like such a jump lead elsewhere, and lose the vote. */
static struct code_range find_cold_part(const struct module *module, struct code_range hot)
{
    enum { CLEAR_LEAD = 8 };
    struct cursor rest = module_cursor(module, hot.start);
    struct cursor code = cursor_take(&rest, hot.end - hot.start);
    struct code_range leader = {0};
    size_t lead = 0;
    for (const uint8_t *at = code.next; code.end - at >= LONGEST_JUMP_BYTES; at++) {
        uintptr_t target = conditional_jump_target(at);
        if (!target || (target >= hot.start && target < hot.end))
            continue;
        struct code_range function = function_at(module, target);
        if (function.start && lead == 0)
            leader = function;
        if (function.start)
            lead += function.start == leader.start ? 1 : -1;
    }
    return lead >= CLEAR_LEAD ? leader : (struct code_range){0};
}

static void adopt(const struct module *module, const struct python_layout *layout, void *loop)
{
    const struct link_map *map = module->map;
    interpreter =
        (struct interpreter){.layout = *layout,
                             .row = layout - python_layouts,
                             .this_thread_state = symbol_in(map, "PyGILState_GetThisThreadState"),
                             .is_finalizing = symbol_in(
                                 map, layout->minor < 13 ? "_Py_IsFinalizing" : "Py_IsFinalizing")};
    if (layout->minor == 9) {
        interpreter.loop = function_at(module, (uintptr_t)loop);
        interpreter.cold_loop = find_cold_part(module, interpreter.loop);
    }
    /* From 3.15 the thread's state is in a thread-local variable, which a library reaches through
     * the loader. A module's dynamic section follows its code. */
    const struct link_map *loader = symbol_first("_rtld_global").module;
    if (layout->minor >= 15 && map != _r_debug.r_map && loader)
        interpreter.loader = (struct code_range){loader->l_addr, (uintptr_t)loader->l_ld};
    interpreter_bias = module->bias;
    is_permanent = symbol_first("_PyEval_EvalFrameDefault").address == loop;
    if (interpreter.this_thread_state && interpreter.is_finalizing)
        interpreter_module = module->id;
}

/* The same library in the same place has lost our hook if it was closed and opened again. */
static void notice_reload(void)
{
    if (!is_counting || *dealloc_slot != real_dealloc)
        return;
    for (size_t i = 0; i < sizeof code_deaths / sizeof *code_deaths; i++)
        code_deaths[i]++;
    is_counting = false;
}

bool interpreter_notice(const struct module *module, uint64_t epoch, note_function *add_note)
{
    void *loop = symbol_in(module->map, "_PyEval_EvalFrameDefault");
    if (!loop && !symbol_in(module->map, "PyEval_EvalFrameEx"))
        return false;
    const struct python_layout *layout = find_layout(module->map, add_note);
    if (!layout)
        return false;

    uint64_t signals = lock_take_masked(&lock);
    if (!interpreter_module)
        adopt(module, layout, loop);
    bool is_ours =
        interpreter_module && interpreter_module == module->id && interpreter_bias == module->bias;
    if (is_ours) {
        notice_reload();
        seen_epoch = epoch;
    }
    lock_release_masked(&lock, signals);
    if (!is_ours)
        add_note(0, "Stacks have Python frames only from the first interpreter library loaded.");
    return is_ours;
}

bool interpreter_is_loaded(void)
{
    return interpreter_module &&
           (is_permanent || (seen_epoch != UNLOAD_IN_PROGRESS && seen_epoch == unload_epoch()));
}

static void dealloc_code(void *code)
{
    /* A free-threaded build frees with its own allocator, and does not count frames' references. */
    stack_before_release();
    ++*code_death_counter(code);
    real_dealloc(code);
}

/* Comparing a code object's names and line table on every allocation would cost more than all the
 * rest of a stack, and anything less could give another function's name. */
void interpreter_count_deaths(const void *code)
{
    if (is_counting)
        return;
    lock_take(&lock);
    if (!is_counting) {
        size_t prefix = interpreter.layout.prefix;
        void *type = PYTHON_MEMBER(void *, code, prefix + OBJECT_TYPE);
        dealloc_slot = &PYTHON_MEMBER(dealloc_function * _Atomic, type, prefix + TYPE_DEALLOC);
        /* A fork may have come between the last two stores. */
        if (*dealloc_slot != dealloc_code)
            real_dealloc = *dealloc_slot;
        *dealloc_slot = dealloc_code;
        is_counting = true;
    }
    lock_release(&lock);
}
