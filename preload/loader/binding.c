#include "preload/loader/binding.h"

#include "preload/loader/symbols.h"

#include <dlfcn.h>
#include <stddef.h>

const struct link_map *module_holding(const void *address)
{
    Dl_info info;
    struct link_map *module = NULL;
    return dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) ? module : NULL;
}

void *binding_in_global_scope(const char *name)
{
    return REAL(dlsym)(RTLD_NEXT, name);
}

void *binding_in_local_scope(const char *name, const void *caller)
{
    const struct link_map *module = module_holding(caller);
    void *handle =
        module && *module->l_name ? dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *found = REAL(dlsym)(handle, name);
    dlclose(handle);
    return module_holding(found) == symbol_own_module() ? NULL : found;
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

void *binding_find(const char *name, const void *caller)
{
    /* Each runtime gives its symbols its own version, so a global one does not capture the callers
     * of another. An unversioned definition captures them all. */
    void *global = binding_in_global_scope(name);
    void *local = global && !has_versions(module_holding(global))
                      ? NULL
                      : binding_in_local_scope(name, caller);
    struct search search = {name, local ? local : global};
    /* A tail call, or a call through a pointer, hides the module that made the reference. */
    if (!search.found)
        dl_iterate_phdr(search_all_modules, &search);
    const struct link_map *module = module_holding(search.found);
    if (module && *module->l_name)
        dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD);
    dlerror();
    return search.found;
}
