/* A hash table of pointers, and interned strings on top of it. One thread. Zero is empty. */
#pragma once

#include "report/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

struct table_slot {
    uint64_t hash;
    void *item;
};

/* Free `slots` to release it; SCOPED does. */
struct table {
    struct table_slot *slots;
    size_t count, capacity;
};

typedef bool table_match(const void *item, const void *key);

/* The place of the item that matches `key`. It holds NULL if there is none, and the caller may then
 * store one there, before its next use of the table. */
void **table_place(struct table *table, uint64_t hash, table_match *match, const void *key);
/* The same, for a table whose keys are numbers or addresses. */
void **table_place_of(struct table *table, uint64_t number);
/* What is stored under such a key, or NULL. */
void *table_get(const struct table *table, uint64_t number);
/* For a table that is a set of numbers or addresses. True if this one is new. */
bool table_add(struct table *table, uint64_t number);
/* For a table that numbers its keys: the index that this one has, or else gets `next`. */
size_t table_index(struct table *table, uint64_t number, size_t next);

/* The item of an array that has this key in `table`. A new key appends the item that follows. */
#define array_keyed(array, table, key, ...)                                               \
    ({                                                                                    \
        size_t keyed = table_index(table, key, (array)->count);                           \
        keyed < (array)->count ? &(array)->items[keyed] : array_push(array, __VA_ARGS__); \
    })

/* One-to-one in `value` for a given `hash`. */
uint64_t hash_add(uint64_t hash, uint64_t value);

struct strings {
    struct table table;
    struct arena arena;
};

/* Equal strings give one address. The string ends at its first NUL, if it has one. */
const char *intern_bytes(struct strings *strings, const char *bytes, size_t length);
/* NULL gives NULL. */
const char *intern(struct strings *strings, const char *string);
void strings_deinit(struct strings *strings);
