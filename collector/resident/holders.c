#include "collector/resident/holders.h"

#include <sys/param.h>

/* A site is listed from this share of what the process holds. */
enum { LEAST_SHARE = 2000 };

static bool can_be_resident(const struct space *space)
{
    return kind_is_of_host(space->kind) || space->kind == KIND_PINNED;
}

static uint64_t key_of(enum space_kind kind, uint32_t site)
{
    return (uint64_t)(kind + 1) << 32 | site;
}

int64_t tracked_bytes(const struct tracked *tracked)
{
    int64_t bytes = 0;
    vector_for_each (space, &tracked->core->spaces)
        bytes += can_be_resident(*space) ? (int64_t)(*space)->ledger.live.bytes : 0;
    return bytes;
}

static struct holder *add(struct holders *holders, enum space_kind kind, uint32_t site,
                          uint32_t stack, struct holding held)
{
    map_insert(&holders->places, key_of(kind, site))->value = holders->list.count;
    return vector_push(&holders->list,
                       (struct holder){kind, site, stack,
                                       .is_shared = kind == KIND_SHARED || kind == KIND_PINNED,
                                       .held_bytes = held.bytes, .blocks = held.blocks});
}

static void note_fall(struct holders *holders, const struct ledger *ledger)
{
    const struct mark *peak = &ledger->marks[MARK_PEAK];
    int64_t bytes = (int64_t)(peak->held.bytes - ledger->live.bytes);
    holders->fallen_bytes =
        bytes / LARGE_BLOCK_BYTES < (int64_t)(peak->held.blocks - ledger->live.blocks) ? bytes : 0;
    holders->heap_peak_ns = peak->time_ns;
}

void holders_list(struct holders *holders, const struct tracked *tracked, unsigned peak_kinds)
{
    /* Memory that was never touched must not crowd out the sites that matter. */
    enum { HIGHEST_BAR_BYTES = 256 << 10 };
    holders->list.count = 0;
    holders->is_past = false;
    holders->fallen_bytes = 0;
    map_deinit(&holders->places);
    vector_for_each (place, &tracked->core->spaces) {
        const struct space *space = *place;
        const struct ledger *ledger = &space->ledger;
        if (!can_be_resident(space))
            continue;
        bool is_at_peak = peak_kinds & 1U << space->kind;
        uint64_t whole = is_at_peak ? ledger_peak(ledger) : ledger->live.bytes;
        uint64_t bar = MIN(whole / LEAST_SHARE, HIGHEST_BAR_BYTES);
        if (space->kind == KIND_HOST && !is_at_peak)
            note_fall(holders, ledger);
        struct holding smaller = {0};
        for (uint32_t id = 0; id < ledger->sites.count; id++) {
            const struct site *site = &ledger->sites.items[id];
            struct holding held = is_at_peak ? ledger_site_at(ledger, id, MARK_PEAK) : site->live;
            if (held.bytes > bar)
                add(holders, space->kind, id, site->stack, held)->freed_bytes =
                    (int64_t)(site->total_bytes - site->live.bytes);
            else
                holding_add(&smaller, held);
        }
        add(holders, space->kind, SMALLER_SITES, 0, smaller);
    }
}

void holders_place(struct holders *holders, const struct tracked *tracked,
                   struct host_ranges *ranges)
{
    ranges->count = 0;
    blocks_for_each (block, &tracked->gpu->blocks, BY_ADDRESS)
        if (block->space && block->space->kind == KIND_PINNED)
            vector_push(ranges, (struct host_range){block->node.key, block->bytes, block->site,
                                                    KIND_PINNED});
    host_blocks_list_large(tracked->host, ranges);
    mappings_list(tracked->mappings, ranges);
    vector_for_each (range, ranges) {
        struct holder *holder = holders_of(holders, range);
        /* Among samples, a block stands for more than its size. */
        holder->placed_bytes =
            MIN(holder->placed_bytes + (int64_t)range->bytes, holder->held_bytes);
    }
}

struct holder *holders_find(const struct holders *holders, enum space_kind kind, uint32_t site)
{
    const struct map_entry *place = map_find(&holders->places, key_of(kind, site));
    return place ? &holders->list.items[place->value] : NULL;
}

struct holder *holders_of(const struct holders *holders, const struct host_range *range)
{
    return holders_find(holders, range->kind, range->site)
               ?: holders_find(holders, range->kind, SMALLER_SITES);
}

void holders_deinit(struct holders *holders)
{
    vector_deinit(&holders->list);
    map_deinit(&holders->places);
}
