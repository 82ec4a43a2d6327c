#include "collector/base/map.h"

#include "collector/base/heap.h"

static size_t capacity(const struct map *map)
{
    return map->entries ? map->mask + 1 : 0;
}

void map_deinit(struct map *map)
{
    heap_free(map->entries, capacity(map) * sizeof *map->entries);
    *map = (struct map){0};
}

bool map_grow(struct map *map)
{
    size_t slots = map->entries ? 2 * capacity(map) : 16;
    struct map grown = {
        .entries = heap_alloc(slots * sizeof *map->entries),
        .count = map->count,
        .mask = slots - 1,
        .limit = slots / 2,
        .shift = 64 - __builtin_ctzl(slots),
    };
    if (!grown.entries)
        return false;
    map_for_each (entry, map)
        *map_probe(&grown, entry->key) = *entry;
    map_deinit(map);
    *map = grown;
    return true;
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous)
{
    for (size_t index = previous ? previous - map->entries + 1 : 0; index < capacity(map); index++)
        if (map->entries[index].key)
            return &map->entries[index];
    return NULL;
}
