#include "collector/host_blocks.h"

#include "collector/collector.h"
#include "collector/sampling.h"

#define SIZE_ELSEWHERE UINT32_MAX

void host_blocks_deinit(struct host_blocks *host)
{
    map_deinit(&host->blocks);
    map_deinit(&host->sizes);
}

static inline uint64_t pack(struct host_blocks *host, struct host_block block)
{
    if (block.bytes >= SIZE_ELSEWHERE) {
        map_insert(&host->sizes, block.address)->value = block.bytes;
        block.bytes = SIZE_ELSEWHERE;
    }
    /* The site is stored plus 1, to tell a block from a new entry. */
    return (uint64_t)(block.site + 1) << 32 | block.bytes;
}

static inline struct host_block unpack(struct host_blocks *host, const struct map_entry *entry)
{
    struct host_block block = {entry->key, (uint32_t)entry->value, (entry->value >> 32) - 1};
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

static inline struct host_block release(struct collector *collector, const struct map_entry *entry)
{
    struct host_block block = unpack(&collector->host, entry);
    space_free(collector, collector->host.space, change_of(collector, block, 0));
    if (collector->host.space->is_sampled)
        sample_filter_add(block.address, -1);
    return block;
}

static inline void store(struct collector *collector, struct host_block block)
{
    struct map_entry *entry = map_insert(&collector->host.blocks, block.address);
    if (entry->value) {
        release(collector, entry);
        collector_note(collector, 0,
                       "Some host blocks were freed out of our sight, as a plugin loaded with "
                       "RTLD_DEEPBIND does. Such a block counts as held until its address is used "
                       "again, and what that code allocates is not seen.");
    }
    entry->value = pack(&collector->host, block);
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
    struct host_block block = {0};
    struct map_entry *entry = map_find(&collector->host.blocks, action->address);
    if (entry) {
        block = release(collector, entry);
        map_remove(&collector->host.blocks, entry);
    }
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

void host_blocks_apply(struct collector *collector, const struct memory_action *action)
{
    if (action->type == ACTION_ALLOC)
        apply_alloc(collector, action);
    else if (action->type == ACTION_FREE)
        apply_free(collector, action);
    else
        apply_restore(collector, action);
}
