#include "collector/host/blocks.h"

#include "collector/collector.h"
#include "collector/inlet/sampling.h"

#define SIZE_ELSEWHERE UINT32_MAX

void host_blocks_deinit(struct host_blocks *host)
{
    block_table_deinit(&host->blocks);
    map_deinit(&host->sizes);
}

static inline uint64_t pack(struct host_blocks *host, struct host_block block)
{
    if (block.bytes >= SIZE_ELSEWHERE) {
        map_insert(&host->sizes, block.address)->value = block.bytes;
        block.bytes = SIZE_ELSEWHERE;
    }
    return (uint64_t)block.site << 32 | block.bytes;
}

static inline struct host_block unpack(struct host_blocks *host, uint64_t address, uint64_t value)
{
    struct host_block block = {address, (uint32_t)value, value >> 32};
    if (block.bytes == SIZE_ELSEWHERE) {
        struct map_entry *size = map_probe(&host->sizes, block.address);
        block.bytes = size->value;
        map_remove(&host->sizes, size);
    }
    return block;
}

static inline struct change change_of(const struct collector *collector, struct host_block block,
                                      uint32_t stack)
{
    struct holding amount = {block.bytes, 1};
    if (collector->host.space->is_sampled)
        amount = sample_weight(collector->settings->sample, block.address, block.bytes);
    return (struct change){block.address, amount, block.site, stack};
}

/* The block's address is 0 if none was live there. */
static inline struct host_block release(struct collector *collector, uint64_t address)
{
    uint64_t value;
    if (!block_table_take(&collector->host.blocks, address, &value))
        return (struct host_block){0};
    struct host_block block = unpack(&collector->host, address, value);
    space_free(collector, collector->host.space, change_of(collector, block, 0));
    if (collector->host.space->is_sampled)
        sample_filter_add(address, -1);
    return block;
}

static inline void store(struct collector *collector, struct host_block block)
{
    struct host_blocks *host = &collector->host;
    if (__builtin_expect(release(collector, block.address).address, 0))
        collector_note(collector, 0,
                       "Some host blocks were freed out of our sight, as a plugin loaded with "
                       "RTLD_DEEPBIND does. Such a block counts as held until its address is used "
                       "again, and what that code allocates is not seen.");
    block_table_add(&host->blocks, (struct block_entry){block.address, pack(host, block)});
}

static inline void apply_alloc(struct collector *collector, const struct memory_action *action)
{
    struct host_blocks *host = &collector->host;
    if (!host->space)
        host->space = space_get(collector, KIND_HOST, NO_DEVICE, NULL);
    struct host_block block = {action->address, action->bytes,
                               ledger_site(&host->space->ledger, action->stack, TAG_NONE)};
    store(collector, block);
    space_alloc(collector, host->space, change_of(collector, block, action->stack));
}

/* A free of an unknown block is normal: it was inherited, or not sampled. */
static inline void apply_free(struct collector *collector, const struct memory_action *action)
{
    struct host_block block = release(collector, action->address);
    if (action->bytes == FREE_MAY_FAIL)
        collector->releases->block = block;
}

static void apply_restore(struct collector *collector, const struct memory_action *action)
{
    struct host_block block = collector->releases->block;
    if (block.address == action->address) {
        store(collector, block);
        space_restore(collector, collector->host.space, change_of(collector, block, 0));
    } else if (collector->settings->host == HOST_SAMPLED) {
        sample_filter_add(action->address, -1);
    }
}

__attribute__((flatten)) void host_blocks_apply(struct collector *collector,
                                                const struct memory_action *action)
{
    if (action->type == ACTION_ALLOC)
        apply_alloc(collector, action);
    else if (action->type == ACTION_FREE)
        apply_free(collector, action);
    else
        apply_restore(collector, action);
}
