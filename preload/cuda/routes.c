#include "preload/cuda/routes.h"

#include "preload/cuda/driver.h"
#include "preload/loader/binding.h"
#include "preload/loader/router.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/bindings.h"
#include "preload/runtime/notes.h"
#include "preload/runtime/thread.h"

#include <dlfcn.h>
#include <string.h>

extern __attribute__((visibility("hidden"))) struct hook *__start_cuda_hooks[],
    *__stop_cuda_hooks[];

#define hooks_for_each(line) \
    for (struct hook **line = __start_cuda_hooks; line < __stop_cuda_hooks; line++)

/* Once found, the driver stays loaded: we keep pointers into it. */
static const struct link_map *driver_module(void)
{
    static struct link_map *_Atomic module;
    if (module)
        return module;
    struct thread *thread = thread_enter();
    struct link_map *found = NULL;
    void *handle = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, (void *)&found) == 0)
        module = found;
    dlerror();
    if (thread)
        thread_leave(thread);
    return found;
}

void *driver_symbol(const char *name)
{
    const struct link_map *module = driver_module();
    return module ? symbol_in(module, name) : NULL;
}

static void *next_for_driver(struct hook *hook)
{
    void *next = symbol_next(hook->name).address;
    return hook->next = next ? next : driver_symbol(hook->name);
}

void *hook_find_next(struct hook *hook, const void *caller)
{
    void *next = hook->is_runtime ? NULL : next_for_driver(hook);
    return next ? next : bindings_get(hook->name, caller);
}

/* `found` is the driver's function for this hook. */
static void *entry_for(struct hook *hook, void *found)
{
    if (!hook->in_driver) {
        void *exported = driver_symbol(hook->name);
        hook->in_driver = exported ? exported : found;
    }
    return (hook->next ? hook->next : next_for_driver(hook)) == hook->in_driver ? hook->export
                                                                                : hook->direct;
}

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void note_unobserved(const char *base, void *found)
{
    bool is_memory = (begins_with(base, "cuMem") && !begins_with(base, "cuMemcpy") &&
                      !begins_with(base, "cuMemset")) ||
                     strstr(base, "Array");
    uint32_t kinds = 1 << KIND_DEVICE | 1 << KIND_MANAGED | 1 << KIND_PINNED;
    struct thread *thread = module_holding(found) == driver_module() ? thread_enter() : NULL;
    if (!thread)
        return;
    process_note(is_memory ? kinds : 0,
                 "the driver gave out a form of %s that is newer than this profiler; "
                 "calls of it went unobserved",
                 base);
    thread_leave(thread);
}

/* What the driver gives for exactly this ABI. */
static void *look_up(const struct hook *hook)
{
    void *found = NULL;
    cuuint64_t flags = hook->is_per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                           : CU_GET_PROC_ADDRESS_DEFAULT;
    if (DRIVER(cuGetProcAddress_v2, hook->base, &found, hook->version, flags, NULL) == NO_FUNCTION)
        DRIVER(cuGetProcAddress, hook->base, &found, hook->version, flags);
    return found;
}

static int rank(const struct hook *hook)
{
    return hook->version * 2 + hook->is_per_thread;
}

void *route_proc_address(const char *base, int version, void *found)
{
    /* A driver that lacks an ABI or a twin answers with an older one, so the oldest match counts.
     */
    struct hook *match = NULL;
    int oldest = 0;
    hooks_for_each (line) {
        struct hook *hook = *line;
        if (hook->is_runtime || strcmp(hook->base, base) != 0)
            continue;
        if (!oldest || hook->version < oldest)
            oldest = hook->version;
        if ((!match || rank(hook) < rank(match)) && look_up(hook) == found)
            match = hook;
    }
    if (match)
        return entry_for(match, found);
    if (oldest && version >= oldest)
        note_unobserved(base, found);
    return found;
}

static struct hook *hook_named(const char *name)
{
    hooks_for_each (line)
        if (strcmp((*line)->name, name) == 0)
            return *line;
    return NULL;
}

/* The hooked function of which this unhooked name, such as cuMemAlloc_v3, is a later ABI. */
static const char *base_of_later_abi(const char *name)
{
    const char *suffix = strstr(name, "_v"), *base = NULL;
    hooks_for_each (line) {
        const struct hook *hook = *line;
        if (!suffix || hook->is_runtime || strlen(hook->base) != (size_t)(suffix - name) ||
            !begins_with(name, hook->base))
            continue;
        if (strncmp(hook->name + (suffix - name), suffix, strlen("_v2")) >= 0)
            return NULL;
        base = hook->base;
    }
    return base;
}

/* Whether a search that starts at `first` reaches our module without finding the name. */
static bool reaches_us(const struct link_map *first, const char *name)
{
    const struct link_map *module = symbol_own_module();
    bool is_defined = false;
    for (; module && module != first; module = module->l_prev)
        is_defined |= module->l_prev && symbol_in(module->l_prev, name);
    return module && !is_defined;
}

/* Whether only our export makes a look-up in the global scope succeed. */
static bool finds_only_us(void *handle, const struct hook *hook, const void *caller)
{
    const struct link_map *from = handle == RTLD_NEXT ? module_holding(caller) : NULL;
    bool finds_us = handle == RTLD_NEXT
                        ? from && from->l_next && reaches_us(from->l_next, hook->name)
                        : symbol_first(hook->name).address == hook->export;
    return finds_us && !(handle == RTLD_DEFAULT && binding_in_local_scope(hook->name, caller)) &&
           !binding_in_global_scope(hook->name);
}

static bool route_cuda_name(const void *caller, void *handle, const char *name,
                            struct detour *detour)
{
    if (name[0] != 'c' || name[1] != 'u')
        return false;
    bool is_global = handle == RTLD_DEFAULT || handle == RTLD_NEXT;
    struct hook *hook = hook_named(name);
    const char *base = hook || is_global ? NULL : base_of_later_abi(name);
    if (!hook && !base)
        return false;
    void *found = is_global ? NULL : REAL(dlsym)(handle, name);
    if (base) {
        note_unobserved(base, found);
        return false;
    }
    /* The look-up that fails last leaves its message for dlerror. */
    if (is_global || found == hook->export)
        return finds_only_us(handle, hook, caller);
    if (found && !hook->is_runtime && found == driver_symbol(name))
        detour->answer = entry_for(hook, found);
    return detour->answer;
}
DLSYM_ROUTE(route_cuda_name);
