#include "preload/cuda/scope.h"

#include "collector/base/lock.h"
#include "preload/loader/symbols.h"
#include "preload/thread.h"

#include <dlfcn.h>
#include <string.h>

const struct link_map *scope_module(const void *address)
{
    Dl_info info;
    struct link_map *module = NULL;
    return dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) ? module : NULL;
}

void *scope_global(const char *name)
{
    return REAL(dlsym)(RTLD_NEXT, name);
}

void *scope_local(const char *name, const void *caller)
{
    const struct link_map *module = scope_module(caller);
    void *handle =
        module && *module->l_name ? dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *found = REAL(dlsym)(handle, name);
    dlclose(handle);
    return scope_module(found) == symbol_own_module() ? NULL : found;
}

static bool has_versions(const struct link_map *module)
{
    for (const ElfW(Dyn) *entry = module ? module->l_ld : NULL; entry && entry->d_tag; entry++)
        if (entry->d_tag == DT_VERDEF)
            return true;
    return false;
}

struct search {
    const char *name;
    void *found;
};

/* The loader's list cannot change while this runs. */
static int search_all_modules(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)info, (void)size;
    struct search *search = argument;
    for (const struct link_map *module = symbol_own_module()->l_next; module && !search->found;
         module = module->l_next)
        search->found = symbol_in(module, search->name);
    return 1;
}

static void *bind_slowly(const char *name, const void *caller)
{
    /* Each runtime gives its symbols its own version, so a global one does not capture the callers
     * of another. An unversioned definition captures them all. */
    void *global = scope_global(name);
    void *local = global && !has_versions(scope_module(global)) ? NULL : scope_local(name, caller);
    struct search search = {name, local ? local : global};
    /* A tail call, or a call through a pointer, hides the module that made the reference. */
    if (!search.found)
        dl_iterate_phdr(search_all_modules, &search);
    const struct link_map *module = scope_module(search.found);
    if (module && *module->l_name)
        dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD);
    dlerror();
    return search.found;
}

void *scope_bind(const char *name, const void *caller)
{
    enum { BINDINGS = 251 };
    static struct binding {
        const char *name;
        const void *caller;
        void *found;
    } bindings[BINDINGS];
    static struct lock lock;

    struct binding *slot = &bindings[((uintptr_t)caller ^ (uintptr_t)name) % BINDINGS];
    lock_take(&lock);
    struct binding binding = *slot;
    lock_release(&lock);
    if (binding.name == name && binding.caller == caller && binding.found)
        return binding.found;

    struct thread *thread = thread_enter();
    binding = (struct binding){name, caller, bind_slowly(name, caller)};
    if (thread)
        thread_leave(thread);
    lock_take(&lock);
    *slot = binding;
    lock_release(&lock);
    return binding.found;
}
