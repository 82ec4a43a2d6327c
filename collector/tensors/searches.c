#include "collector/tensors/searches.h"

#include "common/holder_kind.h"

enum { MOST_HOLDERS = 30, OTHERS = 0, UNEXPLAINED = 1 };

struct share {
    uint64_t bytes;
    uint32_t place; /* among the kept holders */
};

static void keep_largest(struct kept_search *search, const struct search_result *result,
                         struct share *shares)
{
    vector_push(&search->holders,
                (struct kept_holder){.name = {HOLDER_OTHERS, "(other paths)", "", "", 0}});
    vector_push(&search->holders,
                (struct kept_holder){.name = {HOLDER_UNEXPLAINED, "(unexplained)", "", "", 0}});
    for (int kept = 0; kept < MOST_HOLDERS; kept++) {
        struct share *largest = NULL;
        for (struct share *share = shares; share < shares + result->name_count; share++)
            if (share->place == OTHERS && share->bytes > (largest ? largest->bytes : 0))
                largest = share;
        if (!largest)
            break;
        largest->place = search->holders.count;
        vector_push(&search->holders,
                    (struct kept_holder){.name = result->names[largest - shares]});
    }
}

static void give_block(struct kept_search *search, uint64_t place, struct map *sites,
                       const struct pool_block *block)
{
    struct kept_holder *holder = &search->holders.items[place];
    struct map_entry *entry =
        map_insert(sites, (place + 1) << 48 | (uint64_t)block->space->id << 32 | block->site);
    if (!entry->value) {
        vector_push(&holder->sites,
                    (struct capture_holder_site){.space = block->space->id, .site = block->site});
        entry->value = holder->sites.count;
    }
    holder->sites.items[entry->value - 1].bytes += (int64_t)block->bytes;
    holder->sites.items[entry->value - 1].blocks++;
    holding_add(&holder->held, (struct holding){block->bytes, 1});
}

const struct kept_search *searches_add(struct searches *searches, const struct tensors *tensors,
                                       const struct search_result *result)
{
    size_t slot = (size_t)result->reason * SEARCHES_PER_REASON +
                  searches->counts[result->reason]++ % SEARCHES_PER_REASON;
    struct kept_search *search = &searches->slots[slot];
    vector_for_each (holder, &search->holders)
        vector_deinit(&holder->sites);
    search->holders.count = 0;
    search->record = (struct capture_search){
        (int64_t)slot, (int64_t)tensors->pools->gpu->core->time_ns, result->reason, result->gaps};
    search->is_changed = true;

    size_t share_bytes = (result->name_count + 1) * sizeof(struct share);
    struct share *shares = heap_alloc(share_bytes);
    struct map owners = {0}, sites = {0};
    for (size_t i = 0; i < result->claim_count; i++) {
        struct pool_block *block = tensors_block_at(tensors, result->claims[i].address);
        if (!block || block->space != block->part->space || map_find(&owners, (uintptr_t)block))
            continue;
        struct share *share = &shares[result->claims[i].holder];
        map_insert(&owners, (uintptr_t)block)->pointer = share;
        share->bytes += block->bytes;
    }
    keep_largest(search, result, shares);
    tensors_for_each_block (block, tensors) {
        const struct share *share = map_get(&owners, (uintptr_t)block);
        give_block(search, share ? share->place : UNEXPLAINED, &sites, block);
    }
    map_deinit(&owners);
    map_deinit(&sites);
    heap_free(shares, share_bytes);
    return search;
}

void search_describe(const struct kept_search *search, struct text *lines)
{
    text_format(lines, "%d\n", (int)search->record.gaps);
    vector_for_each (holder, &search->holders)
        if (holder->held.blocks)
            text_format(lines, "%u\t%u\t%s\t%q\t%q\t%q\n", holder->held.bytes, holder->held.blocks,
                        holder_kind_name(holder->name.kind), holder->name.path, holder->name.type,
                        holder->name.place);
}
