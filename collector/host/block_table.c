#include "collector/host/block_table.h"

#include "collector/base/heap.h"
#include "collector/base/pages.h"

enum { FIRST_GROUPS = 256, DISCARD_GROUPS = LARGE_TABLE_BYTES / sizeof(struct block_group) };

static size_t group_count(const struct block_table *table)
{
    return table->groups ? table->mask + 1 : 0;
}

void block_table_deinit(struct block_table *table)
{
    heap_free(table->groups, group_count(table) * sizeof *table->groups);
    *table = (struct block_table){0};
}

/* Neighbouring groups fill together, so a spill jumps, by an odd stride that visits every group. */
static size_t next_group(const struct block_table *table, size_t group, uint64_t tag)
{
    return (group + 2 * tag + 1) & table->mask;
}

static void count_spill(struct block_group *group, uint64_t tag, int step)
{
    uint8_t *count = &group->spills[tag % SPILL_CLASSES];
    if (*count != UINT8_MAX)
        *count += step;
}

uint64_t block_table_get(const struct block_table *table, uint64_t address)
{
    struct block_hash hash = block_hash(table, address);
    for (size_t index = hash.group;; index = next_group(table, index, hash.tag)) {
        const struct block_group *group = &table->groups[index];
        for (unsigned i = 0; i < GROUP_ENTRIES; i++)
            if ((uint8_t)(group->tags >> 8 * i) && group->entries[i].address == address)
                return group->entries[i].value;
    }
}

bool block_table_take_far(struct block_table *table, uint64_t address, uint64_t *value)
{
    struct block_hash hash = block_hash(table, address);
    size_t group = hash.group;
    do {
        bool has_spills = table->groups[group].spills[hash.tag % SPILL_CLASSES];
        group = next_group(table, group, hash.tag);
        if (!has_spills || group == hash.group)
            return false;
    } while (!group_take(&table->groups[group], hash.tag, address, value));

    for (size_t passed = hash.group; passed != group; passed = next_group(table, passed, hash.tag))
        count_spill(&table->groups[passed], hash.tag, -1);
    return true;
}

void block_table_add_far(struct block_table *table, struct block_entry entry)
{
    struct block_hash hash = block_hash(table, entry.address);
    for (size_t group = hash.group; !group_add(&table->groups[group], hash.tag, entry);
         group = next_group(table, group, hash.tag))
        count_spill(&table->groups[group], hash.tag, 1);
}

/* Groups follow the top bits of the hash, so the new table fills in the order in which the old one
 * is read, and the old one can be given back on the way. */
void block_table_grow(struct block_table *table)
{
    size_t old_count = group_count(table), count = old_count ? 2 * old_count : FIRST_GROUPS;
    struct block_table grown = {
        .groups = heap_alloc(count * sizeof *table->groups),
        .count = table->count,
        .limit = count * GROUP_ENTRIES * 4 / 5,
        .mask = count - 1,
        .shift = 64 - __builtin_ctzl(count),
    };
    size_t bytes = count * sizeof *table->groups;
    if (bytes <= LARGE_TABLE_BYTES)
        pages_populate(grown.groups, bytes);
    else
        pages_prefer_huge(grown.groups, bytes);
    for (size_t index = 0; index < old_count; index++) {
        const struct block_group *group = &table->groups[index];
        for (uint64_t used = group->tags & GROUP_HIGH_BITS; used; used &= used - 1)
            block_table_add_far(&grown, group->entries[__builtin_ctzl(used) / 8]);
        if ((index + 1) % DISCARD_GROUPS == 0)
            pages_discard(&table->groups[index + 1 - DISCARD_GROUPS], LARGE_TABLE_BYTES);
    }
    block_table_deinit(table);
    *table = grown;
}
