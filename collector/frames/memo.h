/* A cache from 64-bit keys to non-zero words that all threads share without a lock. It may forget
 * any entry, and a forked child keeps it. Any thread. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* `check` is the key xor the value, so that the halves of two racing stores match no key. */
struct memo_entry {
    _Atomic uint64_t check, value;
};

/* A key lives in its home entry or in another of the same cache line. */
enum { MEMO_WAYS = 4, MEMO_FIRST_BITS = 9, MEMO_SHIFT_MASK = 63 };

struct memo {
    /* The address of the entries, plus the shift that turns a key into its home. */
    char *_Atomic table;
    _Alignas(64) _Atomic size_t stores;
};

#define MEMO_DEFINE(name)                                                       \
    static _Alignas(64) struct memo_entry name##_entries[1 << MEMO_FIRST_BITS]; \
    struct memo name = {.table = (char *)name##_entries + 64 - MEMO_FIRST_BITS}

/* One reading of a memo's table. It stays usable after the memo has grown, but then misses. */
struct memo_view {
    struct memo_entry *entries;
    unsigned shift;
};

static inline struct memo_view memo_view(struct memo *memo)
{
    char *table = atomic_load_explicit(&memo->table, memory_order_acquire);
    unsigned shift = (uintptr_t)table & MEMO_SHIFT_MASK;
    return (struct memo_view){(struct memo_entry *)(table - shift), shift};
}

/* Folds one more word into a key. The top bits, which choose the home, depend on all others. */
static inline uint64_t memo_mix(uint64_t key, uint64_t word)
{
    return ((key << 32 | key >> 32) ^ word) * 0x9e3779b97f4a7c15;
}

/* 0 if the key is absent. */
static inline uint64_t memo_get(struct memo_view view, uint64_t key)
{
    size_t home = key >> view.shift;
#pragma GCC unroll 4
    for (size_t way = 0; way < MEMO_WAYS; way++) {
        struct memo_entry *entry = &view.entries[home ^ way];
        uint64_t value = atomic_load_explicit(&entry->value, memory_order_acquire);
        uint64_t check = atomic_load_explicit(&entry->check, memory_order_relaxed);
        if (__builtin_expect((check ^ value) == key, 1))
            return value;
    }
    return 0;
}

void memo_put(struct memo *memo, uint64_t key, uint64_t value);
/* For entries that never grow. `victim` is any number, and chooses what a full line forgets. */
void memo_store(struct memo_view view, uint64_t key, uint64_t value, size_t victim);
