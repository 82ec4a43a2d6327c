#include "preload/stack/modules/modules.h"

#include "collector/base/pages.h"
#include "preload/loader/symbols.h"
#include "preload/loader/unload.h"

#include <sys/auxv.h>

/* glibc's struct dl_find_object, which headers before 2.35 lack. */
struct found_object {
    uint64_t flags;
    uintptr_t start, end;
    const struct link_map *map;
    uint64_t unused[8];
};

/* These end the search of a list that another thread is taking apart. */
enum { MAX_MODULES = 1 << 14, MAX_SEARCHES = 16 };

static python_test *is_python;
static int (*find_object)(uintptr_t address, struct found_object *found);
static const ElfW(Phdr) * program_segments;
static size_t program_segment_count;

void modules_init(python_test *test)
{
    is_python = test;
    find_object = symbol_first("_dl_find_object").address;
    /* Both are always present, so errno is left alone. */
    program_segments = (const void *)getauxval(AT_PHDR);
    program_segment_count = getauxval(AT_PHNUM);
}

const ElfW(Phdr) * module_segment(const struct module *module, uint32_t type)
{
    for (size_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == type)
            return &module->segments[i];
    return NULL;
}

struct cursor module_cursor(const struct module *module, uintptr_t address)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R &&
            address - start < segment->p_filesz)
            return (struct cursor){(const uint8_t *)address,
                                   (const uint8_t *)(start + segment->p_filesz), false};
    }
    return (struct cursor){.failed = true};
}

static bool find_segments(struct module *module, uintptr_t header_address)
{
    if (module->map == _r_debug.r_map) {
        module->segments = program_segments;
        module->segment_count = program_segment_count;
        return true;
    }
    const ElfW(Ehdr) *header = (const void *)header_address;
    if (header_address % page_bytes() || !page_is_readable(header_address) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    module->segments = (const void *)(header_address + header->e_phoff);
    module->segment_count = header->e_phnum;
    return range_is_readable((uintptr_t)module->segments, header->e_phnum * sizeof(ElfW(Phdr)));
}

/* False unless the headers are those of this link map, and the address lies in their range. */
static bool describe(const struct link_map *map, uintptr_t header, uintptr_t address,
                     struct module *module)
{
    *module = (struct module){
        .map = map, .bias = map->l_addr, .dynamic = map->l_ld, .start = UINTPTR_MAX};
    if (!find_segments(module, header))
        return false;
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC && start != (uintptr_t)module->dynamic)
            return false;
        if (segment->p_type == PT_LOAD && start < module->start)
            module->start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > module->end)
            module->end = start + segment->p_memsz;
    }
    return address >= module->start && address < module->end;
}

/* For a glibc without _dl_find_object. Another thread's dlclose may free a link map under us, so
 * each is probed before it is read, and only one whose ELF headers agree with it is believed. */
static bool search_list_once(uintptr_t address, struct module *module)
{
    const struct link_map *map = _r_debug.r_map;
    if (map && describe(map, 0, address, module))
        return true;
    for (int i = 0; i < MAX_MODULES && map && range_is_readable((uintptr_t)map, sizeof *map); i++) {
        if (map->l_addr <= address && address < (uintptr_t)map->l_ld &&
            describe(map, map->l_addr, address, module))
            return true;
        map = map->l_next;
    }
    return false;
}

/* A search that ran beside a dlclose may have followed a freed link map. */
static bool search_loader_list(uintptr_t address, struct module *module)
{
    const struct link_map *previous = NULL;
    for (int tries = 0; tries < MAX_SEARCHES; tries++) {
        uint64_t epoch = unload_epoch();
        bool is_found = search_list_once(address, module);
        if ((epoch != UNLOAD_IN_PROGRESS && epoch == unload_epoch()) ||
            (is_found && module->map == previous))
            return is_found;
        previous = is_found ? module->map : NULL;
    }
    return false;
}

static bool is_still_loaded(const struct module *module, const struct link_map *found)
{
    const struct link_map *map = module->map;
    bool is_mapped = found ? found == map
                           : range_is_readable((uintptr_t)map, sizeof *map) &&
                                 page_is_readable(page_of((uintptr_t)module->segments));
    return is_mapped && map->l_addr == module->bias && map->l_ld == module->dynamic;
}

void modules_set_epoch(struct module_cache *cache, uint64_t epoch)
{
    if (cache->epoch != epoch || epoch == UNLOAD_IN_PROGRESS) {
        cache->additions = 0;
        cache->bookmark.first = NULL;
    }
    cache->epoch = epoch;
}

const struct module *modules_find(struct module_cache *cache, uintptr_t address)
{
    struct found_object found;
    if (!find_object || find_object(address, &found) != 0)
        found.map = NULL;

    for (size_t i = 0; i < cache->additions && i < CACHED_MODULES; i++) {
        const struct module *module = &cache->modules[i];
        if (address < module->start || address >= module->end)
            continue;
        if (is_still_loaded(module, found.map))
            return module;
        /* glibc unloads its own plugins, such as iconv's, without calling dlclose. */
        unload_noticed();
        cache->additions = 0;
    }

    struct module module;
    if (!(found.map ? describe(found.map, found.start, address, &module)
                    : search_loader_list(address, &module)))
        return NULL;
    module.id = module_intern(&module, cache->path);
    module.is_python = is_python(&module, cache->epoch);
    struct module *slot = &cache->modules[cache->additions++ % CACHED_MODULES];
    *slot = module;
    return slot;
}
