#include "collector/host/blocks.h"

#include "collector/inlet/sampling.h"

#include <sys/param.h>

void host_blocks_check(const struct host_blocks *host)
{
    INVARIANT(!host->space || host->space->is_sampled ||
              host->blocks.count == host->space->ledger.live.blocks);
}

static inline uint64_t pack(struct host_blocks *host, struct host_block block)
{
    if (block.bytes >= LARGE_BLOCK_BYTES) {
        map_insert(&host->sizes, block.address)->value = block.bytes;
        block.bytes = LARGE_BLOCK_BYTES;
    }
    return (uint64_t)block.site << 32 | block.bytes;
}

static inline struct host_block unpack(struct host_blocks *host, uint64_t address, uint64_t value)
{
    struct host_block block = {address, (uint32_t)value, value >> 32};
    if (block.bytes == LARGE_BLOCK_BYTES) {
        struct map_entry *size = map_probe(&host->sizes, block.address);
        block.bytes = size->value;
        map_remove(&host->sizes, size);
    }
    return block;
}

/* What a recorded block stands for; see collector/inlet/sampling.h. */
static __attribute__((noinline)) struct holding sample_weight(uint64_t mean_bytes, uint64_t address,
                                                              uint64_t bytes)
{
    if (!bytes || bytes >= sample_large_bytes(mean_bytes))
        return (struct holding){bytes, 1};
    /* The count is rounded up or down by the address, so that the block's free rounds alike. */
    uint64_t dither = (address * 0x9e3779b97f4a7c15 >> 32) % bytes;
    return (struct holding){mean_bytes, (mean_bytes + dither) / bytes};
}

/* What glibc adds to a block. Other allocators waste about as much, in other ways. */
static inline uint64_t padding_of(uint64_t bytes)
{
    return MAX((bytes + 23) & ~15UL, 32) - bytes;
}

static inline void charge(struct host_blocks *host, enum change_type type, struct host_block block,
                          uint32_t stack, bool may_fail)
{
    struct change change = {type, may_fail, block.address, {block.bytes, 1}, block.site, stack};
    if (host->space->is_sampled)
        change.amount = sample_weight(host->core->settings->sample, block.address, block.bytes);
    uint64_t padding = padding_of(block.bytes) * change.amount.blocks;
    host->padding_bytes += type == CHANGE_FREE ? -padding : padding;
    space_change(host->core, host->space, &change);
}

/* The block's address is 0 if none was live there. */
static inline struct host_block release(struct host_blocks *host, uint64_t address, bool may_fail)
{
    uint64_t value;
    if (!block_table_take(&host->blocks, address, &value))
        return (struct host_block){0};
    struct host_block block = unpack(host, address, value);
    charge(host, CHANGE_FREE, block, 0, may_fail);
    if (host->space->is_sampled)
        sample_filter_add(address, -1);
    return block;
}

static inline void store(struct host_blocks *host, struct host_block block)
{
    enum { NOTABLE_BYTES = 64 << 10 };
    struct host_block lost = release(host, block.address, false);
    if (__builtin_expect(lost.address, 0) && (host->lost_bytes += lost.bytes) >= NOTABLE_BYTES)
        core_note(host->core, 0,
                  "Some host blocks were freed out of our sight, as a plugin loaded with "
                  "RTLD_DEEPBIND does. Such a block counts as held until its address is used "
                  "again, and what that code allocates is not seen.");
    block_table_add(&host->blocks, (struct block_entry){block.address, pack(host, block)});
}

__attribute__((flatten)) void host_blocks_allocate(struct host_blocks *host,
                                                   const struct memory_action *action)
{
    if (!host->space)
        host->space = host_space_create(host->core, KIND_HOST);
    struct host_block block = {action->address, action->bytes,
                               ledger_site(&host->space->ledger, action->stack, TAG_NONE)};
    store(host, block);
    charge(host, CHANGE_ALLOC, block, action->stack, false);
}

/* A free of an unknown block is normal: it was inherited, or not sampled. */
__attribute__((flatten)) void host_blocks_free(struct host_blocks *host,
                                               const struct memory_action *action,
                                               struct host_block *freed)
{
    struct host_block block = release(host, action->address, action->bytes);
    if (action->bytes)
        *freed = block;
}

void host_blocks_restore(struct host_blocks *host, uint64_t address, struct host_block freed)
{
    if (freed.address == address) {
        store(host, freed);
        charge(host, CHANGE_RESTORE, freed, 0, false);
    } else if (host->core->settings->host == HOST_SAMPLED) {
        sample_filter_add(address, -1);
    }
}

void host_blocks_list_large(const struct host_blocks *host, struct host_ranges *ranges)
{
    map_for_each (size, &host->sizes)
        vector_push(ranges, (struct host_range){size->key, size->value,
                                                block_table_get(&host->blocks, size->key) >> 32,
                                                KIND_HOST});
}

/* Addresses are hashed by their page, so every nth group is a fair sample. */
void host_blocks_sample_small(const struct host_blocks *host, size_t groups,
                              struct host_ranges *ranges)
{
    const struct block_table *table = &host->blocks;
    size_t step = table->mask / groups | 1;
    for (size_t index = 0; table->count && index <= table->mask; index += step) {
        const struct block_group *group = &table->groups[index];
        for (uint64_t used = group->tags & GROUP_HIGH_BITS; used; used &= used - 1) {
            struct block_entry entry = group->entries[__builtin_ctzl(used) / 8];
            if ((uint32_t)entry.value < LARGE_BLOCK_BYTES)
                vector_push(ranges, (struct host_range){entry.address, (uint32_t)entry.value,
                                                        entry.value >> 32, KIND_HOST});
        }
    }
}
