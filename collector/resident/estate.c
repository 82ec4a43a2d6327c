#include "collector/resident/estate.h"

#include "collector/base/pages.h"
#include "common/system.h"

enum { LEAST_BYTES = 8 << 20, SAMPLED_GROUPS = 2048 };

static void fill(struct estate *estate, const struct holders *holders,
                 const struct host_ranges *ranges, const struct host_blocks *host)
{
    for (size_t i = 0; i < ranges->count; i++) {
        estate->ranges[i] = ranges->items[i];
        estate->ranges[i].site = holders_of(holders, &ranges->items[i]) - holders->list.items;
        estate->sites[estate->ranges[i].site].sample_bytes += i >= estate->range_count;
    }
    int64_t padding = host->space && host->space->ledger.live.blocks
                          ? (int64_t)(host->padding_bytes / host->space->ledger.live.blocks)
                          : 0;
    vector_for_each (holder, &holders->list) {
        struct estate_site *site = &estate->sites[holder - holders->list.items];
        int64_t small_bytes = holder->held_bytes - holder->placed_bytes + padding * holder->blocks;
        *site =
            (struct estate_site){holder->kind, holder->stack, holder->held_bytes, holder->blocks,
                                 site->sample_bytes ? small_bytes / site->sample_bytes : 0};
    }
}

struct estate *estate_make(const struct tracked *tracked, const struct estate *older)
{
    if (tracked_bytes(tracked) < LEAST_BYTES)
        return NULL;
    struct holders holders = {0};
    struct host_ranges ranges = {0};
    holders_list(&holders, tracked, 0);
    holders_place(&holders, tracked, &ranges);
    size_t range_count = ranges.count;
    host_blocks_sample_small(tracked->host, SAMPLED_GROUPS, &ranges);

    size_t bytes = sizeof(struct estate) + ranges.count * sizeof(struct host_range) +
                   holders.list.count * sizeof(struct estate_site);
    struct estate *estate = pages_map(bytes, PAGES_INHERITED);
    if (estate) {
        *estate = (struct estate){older,
                                  bytes,
                                  (int)SYS(getpid),
                                  holders.list.count,
                                  range_count,
                                  ranges.count - range_count,
                                  (struct estate_site *)(estate->ranges + ranges.count)};
        fill(estate, &holders, &ranges, tracked->host);
    }
    vector_deinit(&ranges);
    holders_deinit(&holders);
    return estate;
}

void estate_destroy(struct estate *estate)
{
    pages_unmap(estate, estate->bytes);
}
