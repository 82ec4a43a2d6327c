#include "preload/loader/symbols.h"

#include "collector/base/pages.h"
#include "common/system.h"

#include <sys/mman.h>

enum { VERSION_HIDDEN = 0x8000 };

struct tables {
    ElfW(Sym) * symbols;
    const char *names;
    const uint32_t *gnu_hash, *sysv_hash;
    const ElfW(Half) * versions;
};

static struct tables tables_of(const struct link_map *module)
{
    struct tables tables = {0};
    for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader relocates these in place, except where it cannot write, as in the vDSO. */
        ElfW(Addr) value = entry->d_un.d_ptr;
        void *table = (void *)(value < module->l_addr ? value + module->l_addr : value);
        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = table;
        else if (entry->d_tag == DT_GNU_HASH)
            tables.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            tables.sysv_hash = table;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = table;
    }
    return tables;
}

/* Not strcmp, which is itself found from here. */
static bool are_equal(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

static bool defines(const struct tables *tables, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &tables->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && symbol->st_value &&
           !(tables->versions && tables->versions[index] & VERSION_HIDDEN) &&
           are_equal(tables->names + symbol->st_name, name);
}

static uint32_t find_by_gnu_hash(const struct tables *tables, const char *name)
{
    uint32_t hash = 5381;
    for (const char *next = name; *next; next++)
        hash = hash * 33 + (unsigned char)*next;
    const uint32_t *header = tables->gnu_hash;
    uint32_t bucket_count = header[0], first_hashed = header[1], filter_words = header[2];
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(header + 4) + filter_words);
    const uint32_t *chains = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t chained = chains[index - first_hashed];
        if (chained >> 1 == hash >> 1 && defines(tables, index, name))
            return index;
        if (chained & 1)
            break;
    }
    return 0;
}

static uint32_t find_by_sysv_hash(const struct tables *tables, const char *name)
{
    uint32_t hash = 0;
    for (const char *next = name; *next; next++) {
        hash = (hash << 4) + (unsigned char)*next;
        hash = (hash ^ (hash & 0xf0000000) >> 24) & 0x0fffffff;
    }
    uint32_t bucket_count = tables->sysv_hash[0];
    const uint32_t *buckets = tables->sysv_hash + 2, *chains = buckets + bucket_count;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(tables, index, name))
        index = chains[index];
    return index;
}

static ElfW(Sym) * find_entry(const struct link_map *module, const char *name)
{
    struct tables tables = tables_of(module);
    if (!tables.symbols || !tables.names)
        return NULL;
    uint32_t index = tables.gnu_hash    ? find_by_gnu_hash(&tables, name)
                     : tables.sysv_hash ? find_by_sysv_hash(&tables, name)
                                        : 0;
    return index ? &tables.symbols[index] : NULL;
}

void *symbol_in(const struct link_map *module, const char *name)
{
    const ElfW(Sym) *symbol = find_entry(module, name);
    if (!symbol)
        return NULL;
    void *address = (void *)(module->l_addr + symbol->st_value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)() : address;
}

/* The first look-up comes no later than the first malloc, and so before any dlopen. */
static const struct link_map *last_of_start_up(void)
{
    static const struct link_map *_Atomic last;
    if (!last) {
        const struct link_map *module = _r_debug.r_map;
        while (module->l_next)
            module = module->l_next;
        last = module;
    }
    return last;
}

/* Searches the modules after `previous`, or all of them if that is NULL. */
static struct definition search_after(const struct link_map *previous, const char *name)
{
    for (const struct link_map *last = last_of_start_up(); previous != last;) {
        previous = previous ? previous->l_next : _r_debug.r_map;
        void *address = symbol_in(previous, name);
        if (address)
            return (struct definition){address, previous};
    }
    return (struct definition){0};
}

const struct link_map *symbol_own_module(void)
{
    const struct link_map *module = _r_debug.r_map;
    while (module->l_ld != _DYNAMIC)
        module = module->l_next;
    return module;
}

const struct link_map *symbol_libc(void)
{
    return search_after(NULL, "gnu_get_libc_version").module;
}

struct definition symbol_first(const char *name)
{
    return search_after(NULL, name);
}

struct definition symbol_next(const char *name)
{
    return search_after(symbol_own_module(), name);
}

/* The protection of our segment that holds an address. */
static int protection_at(const struct link_map *own, uintptr_t address)
{
    extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
    const ElfW(Phdr) *segment = (const void *)((const char *)&__ehdr_start + __ehdr_start.e_phoff);
    while (segment->p_type != PT_LOAD ||
           address - own->l_addr - segment->p_vaddr >= segment->p_memsz)
        segment++;
    return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

/* The loader passes over a symbol whose value is 0. */
bool symbol_withdraw(const char *name)
{
    const struct link_map *own = symbol_own_module();
    ElfW(Sym) *symbol = find_entry(own, name);
    if (!symbol)
        return true;
    uintptr_t page = page_of((uintptr_t)&symbol->st_value);
    int protection = protection_at(own, (uintptr_t)symbol);
    if (SYS(mprotect, page, page_bytes(), protection | PROT_WRITE) != 0)
        return false;
    symbol->st_value = 0;
    SYS(mprotect, page, page_bytes(), protection);
    return true;
}
