#include "report/base/table.h"

#include "common/units.h"

#include <string.h>
#include <sys/param.h>

uint64_t hash_add(uint64_t hash, uint64_t value)
{
    hash = (hash * 0x9e3779b97f4a7c15) ^ value;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    return hash ^ hash >> 32;
}

static void grow(struct table *table)
{
    size_t capacity = MAX(16, table->capacity * 2);
    struct table grown = {allocate(capacity, sizeof *grown.slots), 0, capacity};
    for (size_t old = 0; old < table->capacity; old++) {
        if (!table->slots[old].item)
            continue;
        size_t index = table->slots[old].hash;
        while (grown.slots[index & (capacity - 1)].item)
            index++;
        grown.slots[index & (capacity - 1)] = table->slots[old];
        grown.count++;
    }
    free(table->slots);
    *table = grown;
}

void **table_place(struct table *table, uint64_t hash, table_match *match, const void *key)
{
    if (table->count >= table->capacity / 4 * 3)
        grow(table);
    for (size_t index = hash;; index++) {
        struct table_slot *slot = &table->slots[index & (table->capacity - 1)];
        if (!slot->item) {
            slot->hash = hash;
            table->count++;
            return &slot->item;
        }
        if (slot->hash == hash && (!match || match(slot->item, key)))
            return &slot->item;
    }
}

void **table_place_of(struct table *table, uint64_t number)
{
    return table_place(table, hash_add(0, number), NULL, NULL);
}

void *table_get(const struct table *table, uint64_t number)
{
    uint64_t hash = hash_add(0, number);
    for (size_t index = hash; table->capacity; index++) {
        const struct table_slot *slot = &table->slots[index & (table->capacity - 1)];
        if (!slot->item || slot->hash == hash)
            return slot->item;
    }
    return NULL;
}

size_t table_index(struct table *table, uint64_t number, size_t next)
{
    void **place = table_place_of(table, number);
    if (!*place)
        *place = (void *)(next + 1);
    return (size_t)*place - 1;
}

bool table_add(struct table *table, uint64_t number)
{
    void **place = table_place_of(table, number);
    bool is_new = !*place;
    *place = table;
    return is_new;
}

static bool string_matches(const void *item, const void *key)
{
    const char *string = item;
    const struct word *word = key;
    return strncmp(string, word->text, word->length) == 0 && !string[word->length];
}

const char *intern_bytes(struct strings *strings, const char *bytes, size_t length)
{
    struct word word = {length ? bytes : "", length ? strnlen(bytes, length) : 0};
    uint64_t hash = word.length;
    for (size_t done = 0; done < word.length; done += 8) {
        uint64_t piece = 0;
        memcpy(&piece, word.text + done, MIN(8, word.length - done));
        hash = hash_add(hash, piece);
    }
    void **place = table_place(&strings->table, hash, string_matches, &word);
    if (!*place)
        *place = memcpy(arena_allocate(&strings->arena, word.length + 1), word.text, word.length);
    return *place;
}

const char *intern(struct strings *strings, const char *string)
{
    return string ? intern_bytes(strings, string, strlen(string)) : NULL;
}

void strings_deinit(struct strings *strings)
{
    free(strings->table.slots);
    arena_deinit(&strings->arena);
    *strings = (struct strings){0};
}
