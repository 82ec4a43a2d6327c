/* A hash table from addresses to words, for millions of host blocks. It differs from base/map.h in
 * staying fast when four fifths full, and in never holding two copies of itself. Under the drain
 * lock. Zero is empty.
 *
 * An address has a home group, and spills to later groups only when that is full. One byte of each
 * entry's hash stands in the group's first word, so a search compares all of them at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GROUP_ENTRIES = 7, SPILL_CLASSES = 8 };

struct block_entry {
    uint64_t address, value;
};

struct block_group {
    uint64_t tags; /* a byte for each entry: 0 if it is free, else with the top bit set */
    /* Entries that passed this group because it was full, counted apart by their tags so that few
     * searches have to go on. A count that fills up stays full. */
    uint8_t spills[SPILL_CLASSES];
    struct block_entry entries[GROUP_ENTRIES];
};
_Static_assert(sizeof(struct block_group) == 128, "a group fills two cache lines");

struct block_table {
    struct block_group *groups;
    size_t count, limit, mask;
    unsigned shift;
};

/* Where an address belongs. */
struct block_hash {
    size_t group;
    uint64_t tag;
};

void block_table_deinit(struct block_table *table);
__attribute__((noinline)) void block_table_grow(struct block_table *table);
/* The address must be there. */
uint64_t block_table_get(const struct block_table *table, uint64_t address);
/* The paths for a home group that has spilled or is full. */
__attribute__((noinline)) bool block_table_take_far(struct block_table *table, uint64_t address,
                                                    uint64_t *value);
__attribute__((noinline)) void block_table_add_far(struct block_table *table,
                                                   struct block_entry entry);

/* Blocks of one page get neighbouring groups, so that a run of allocations touches few pages. */
static inline struct block_hash block_hash(const struct block_table *table, uint64_t address)
{
    uint64_t page = (address >> 12) * 0x9e3779b97f4a7c15;
    page = (page ^ page >> 32) * 0xd6e8feb86659fd93;
    return (struct block_hash){((page >> table->shift) + (address >> 4 & 0xff)) & table->mask,
                               (uint8_t)((page >> 24) + address) | 0x80};
}

#define GROUP_LOW_BITS 0x0001010101010101ull
#define GROUP_HIGH_BITS (GROUP_LOW_BITS << 7)

static inline bool group_take(struct block_group *group, uint64_t tag, uint64_t address,
                              uint64_t *value)
{
    uint64_t difference = group->tags ^ tag * GROUP_LOW_BITS;
    uint64_t matches = (difference - GROUP_LOW_BITS) & ~difference & GROUP_HIGH_BITS;
    for (; matches; matches &= matches - 1) {
        unsigned index = __builtin_ctzl(matches) / 8;
        if (group->entries[index].address == address) {
            *value = group->entries[index].value;
            group->tags &= ~(0xffull << 8 * index);
            return true;
        }
    }
    return false;
}

static inline bool group_add(struct block_group *group, uint64_t tag, struct block_entry entry)
{
    uint64_t vacant = ~group->tags & GROUP_HIGH_BITS;
    if (!vacant)
        return false;
    unsigned index = __builtin_ctzl(vacant) / 8;
    group->tags |= tag << 8 * index;
    group->entries[index] = entry;
    return true;
}

/* Removes an address and gives its value. False if it is not there. */
static inline bool block_table_take(struct block_table *table, uint64_t address, uint64_t *value)
{
    if (!table->count)
        return false;
    struct block_hash hash = block_hash(table, address);
    struct block_group *group = &table->groups[hash.group];
    bool is_found =
        group_take(group, hash.tag, address, value) ||
        (group->spills[hash.tag % SPILL_CLASSES] && block_table_take_far(table, address, value));
    table->count -= is_found;
    return is_found;
}

/* The address must not be there. */
static inline void block_table_add(struct block_table *table, struct block_entry entry)
{
    if (table->count++ == table->limit)
        block_table_grow(table);
    struct block_hash hash = block_hash(table, entry.address);
    if (!group_add(&table->groups[hash.group], hash.tag, entry))
        block_table_add_far(table, entry);
}

/* As a function of its own it would seem to have no effect, and gcc would drop the call. */
static inline __attribute__((always_inline)) void
block_table_prefetch(const struct block_table *table, uint64_t address)
{
    uintptr_t group =
        (uintptr_t)table->groups + block_hash(table, address).group * sizeof *table->groups;
    __builtin_prefetch((const void *)group, 1);
    __builtin_prefetch((const void *)(group + 64), 1);
}
