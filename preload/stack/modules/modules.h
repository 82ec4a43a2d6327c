/* Finds the loaded module that holds an address, without the loader's lock. Any thread, each with a
 * cache of its own. */
#pragma once

#include "preload/stack/modules/cursor.h"

#include <limits.h>
#include <link.h>

/* One instance of a file in memory. */
struct module {
    const struct link_map *map;
    uintptr_t bias, start, end;
    const void *dynamic;
    const ElfW(Phdr) * segments;
    uint32_t segment_count;
    uint32_t
        id; /* of collector/frames/frames.h: the same whenever and wherever the file is loaded */
    bool is_python;
};

enum { CACHED_MODULES = 32 };

/* How far a long function's unwind instructions were last run. A static initialiser can have tens
 * of thousands of calls, which are met in order. */
struct bookmark {
    const uint8_t *first, *next; /* of the instructions; NULL if there is no bookmark */
    uintptr_t target, address;   /* the rule holds from the one up to the other */
    uint64_t rule;
};

struct module_cache {
    uint64_t epoch; /* of unload.h */
    size_t additions;
    struct module modules[CACHED_MODULES];
    struct bookmark bookmark;
    char path[PATH_MAX];
};

/* Called whenever a module enters a cache. */
typedef bool python_test(const struct module *module, uint64_t epoch);

void modules_init(python_test *test);
/* Empties the cache if it was filled in another epoch. */
void modules_set_epoch(struct module_cache *cache, uint64_t epoch);
/* NULL for an address in no module. The result lasts until the next call. */
const struct module *modules_find(struct module_cache *cache, uintptr_t address);

/* The first program header of a type, or NULL. */
const ElfW(Phdr) * module_segment(const struct module *module, uint32_t type);
/* From the address to the end of the readable segment that holds it; failed if none does. */
struct cursor module_cursor(const struct module *module, uintptr_t address);
/* The absolute path and the build id, as an id of collector/frames/frames.h. `path` is scratch
 * space. */
uint32_t module_intern(const struct module *module, char path[PATH_MAX]);
