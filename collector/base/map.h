/* A hash table from non-zero words to words, on the library's heap. Zero is empty. One thread at a
 * time. Entries move when the table changes. */
#pragma once

#include "common/invariant.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    union {
        uint64_t value;
        void *pointer;
    };
};

/* Linear probing from the top bits of a multiplicative hash. */
struct map {
    struct map_entry *entries;
    size_t count, mask, limit;
    unsigned shift;
};

#define map_for_each(entry, map) \
    for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))

void map_deinit(struct map *map);
__attribute__((noinline)) bool map_grow(struct map *map);
struct map_entry *map_next(const struct map *map, struct map_entry *previous);

static inline size_t map_home(const struct map *map, uint64_t key)
{
    key *= 0x9e3779b97f4a7c15;
    return ((key ^ key >> 32) * 0xd6e8feb86659fd93) >> map->shift;
}

/* The key's entry, or the empty one where it would go. */
static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
    size_t index = map_home(map, key);
    while (map->entries[index].key != key && map->entries[index].key)
        index = (index + 1) & map->mask;
    return &map->entries[index];
}

static inline struct map_entry *map_find(const struct map *map, uint64_t key)
{
    struct map_entry *entry = map->entries ? map_probe(map, key) : NULL;
    return entry && entry->key ? entry : NULL;
}

/* The pointer stored under the key, or NULL. */
static inline void *map_get(const struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key);
    return entry ? entry->pointer : NULL;
}

/* Finds the key, or adds it with the value 0. NULL when there is no memory. */
static inline struct map_entry *map_insert(struct map *map, uint64_t key)
{
    if (map->count >= map->limit && !map_grow(map))
        return NULL;
    struct map_entry *entry = map_probe(map, key);
    if (!entry->key) {
        *entry = (struct map_entry){.key = key};
        map->count++;
    }
    return entry;
}

/* Closes the gap by moving later entries back, so that no tombstone is left. */
static inline void map_remove(struct map *map, struct map_entry *entry)
{
    size_t gap = entry - map->entries;
    INVARIANT(gap <= map->mask && entry->key);
    for (size_t next = (gap + 1) & map->mask; map->entries[next].key;
         next = (next + 1) & map->mask) {
        size_t home = map_home(map, map->entries[next].key);
        if (((next - home) & map->mask) >= ((next - gap) & map->mask)) {
            map->entries[gap] = map->entries[next];
            gap = next;
        }
    }
    map->entries[gap].key = 0;
    map->count--;
}

/* Removes the key and returns what its entry was: zeros if it had none. */
static inline struct map_entry map_take(struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key), taken = {0};
    if (entry) {
        taken = *entry;
        map_remove(map, entry);
    }
    return taken;
}
