#include "collector/capture/sites.h"

#include "collector/capture/stacks.h"

#include <sys/param.h>

/* The largest changes are written even on borrowed credit. */
enum { TYPICAL_RECORD_BYTES = 32, FEWEST_RECORDS = 8 };
/* Beside a rank: the record is too high. */
enum { OVERSTATED = 0x80 };

static void put_site(struct update *update, const struct space *space, uint32_t id,
                     struct written_site said)
{
    const struct ledger *ledger = &space->ledger;
    const struct site *site = &ledger->sites.items[id];
    UPDATE_PUT(update, SITE, site, .space = space->id, .id = id,
               .stack = update_stack(update, site->stack), .tag = site->tag, .epoch = said.epoch,
               .allocations = site->allocations, .total_bytes = site->total_bytes,
               .live_bytes = said.live.bytes, .live_blocks = said.live.blocks);
    for (int mark = 0; mark < MARK_COUNT; mark++) {
        uint64_t epoch = ledger->marks[mark].epoch;
        if (!epoch || epoch > said.epoch)
            continue;
        struct holding held = ledger_site_at(ledger, id, mark);
        if (held.blocks || held.bytes)
            UPDATE_PUT(update, SITE_MARK, site_mark, mark, held.bytes, held.blocks);
    }
}

static struct written_site exact(const struct ledger *ledger, uint32_t id)
{
    return (struct written_site){ledger->sites.items[id].live, ledger->sites.items[id].epoch};
}

/* Seven eighths of its blocks, rounded down. The epoch keeps its figures at the marks exact. */
static struct written_site lowered(const struct ledger *ledger, uint32_t id)
{
    struct holding live = ledger->sites.items[id].live;
    uint64_t blocks = live.blocks * 7 / 8;
    return (struct written_site){{blocks ? live.bytes / live.blocks * blocks : 0, blocks},
                                 ledger->epoch};
}

static unsigned rank_of(uint64_t lacking_bytes)
{
    return lacking_bytes ? 65 - __builtin_clzll(lacking_bytes) : 1;
}

static unsigned rank_if_lowered(const struct ledger *ledger, uint32_t id)
{
    struct holding live = ledger->sites.items[id].live;
    return live.bytes || live.blocks ? rank_of(live.bytes - lowered(ledger, id).live.bytes) : 0;
}

static unsigned rank_after_change(const struct ledger *ledger, uint32_t id,
                                  struct written_site said)
{
    uint64_t lacking_bytes = 0;
    for (int mark = 0; mark <= MARK_COUNT; mark++) {
        bool is_now = mark == MARK_COUNT;
        if (!is_now && ledger->marks[mark].epoch <= said.epoch)
            continue;
        struct holding held =
            is_now ? ledger->sites.items[id].live : ledger_site_at(ledger, id, mark);
        if (held.bytes < said.live.bytes || held.blocks < said.live.blocks)
            return OVERSTATED | MAX(rank_if_lowered(ledger, id), 1);
        lacking_bytes = MAX(lacking_bytes, held.bytes - said.live.bytes);
    }
    return rank_of(lacking_bytes);
}

static void set_rank(struct written_sites *written, uint32_t id, unsigned rank)
{
    written->by_rank[written->ranks.items[id] & ~OVERSTATED]--;
    written->by_rank[rank & ~OVERSTATED]++;
    written->ranks.items[id] = rank;
    written->stale = written->list.count - written->by_rank[0];
}

void put_new_sites(struct update *update, struct space *space, struct written_sites *written)
{
    struct ledger *ledger = &space->ledger;
    vector_for_each (id, &ledger->changed)
        if (*id < written->list.count)
            set_rank(written, *id, rank_after_change(ledger, *id, written->list.items[*id]));
    ledger_forget_changes(ledger);
    update->payer = PAYER_NOBODY;
    for (uint32_t id = written->list.count; id < ledger->sites.count; id++) {
        put_site(update, space, id, exact(ledger, id));
        vector_push(&written->list, exact(ledger, id));
        vector_push(&written->ranks, 0);
        written->by_rank[0]++;
    }
}

static void renew(struct update *update, const struct space *space, struct written_sites *written,
                  uint32_t id, bool is_exact)
{
    const struct ledger *ledger = &space->ledger;
    written->list.items[id] = is_exact ? exact(ledger, id) : lowered(ledger, id);
    put_site(update, space, id, written->list.items[id]);
    set_rank(written, id, is_exact ? 0 : rank_if_lowered(ledger, id));
    if (id < written->copied)
        vector_push(&written->outdated, id);
}

void put_stale_sites(struct update *update, const struct space *space,
                     struct written_sites *written, int64_t bytes)
{
    size_t records = MAX(bytes / TYPICAL_RECORD_BYTES, 0);
    size_t in_turn = records >= written->stale ? records : records / 2;
    /* Every site above the cutoff is among the largest, and `ties` of those at it. */
    size_t ties = MAX(records / 2, FEWEST_RECORDS), cutoff = RANK_COUNT - 1;
    while (cutoff && written->by_rank[cutoff] <= ties)
        ties -= written->by_rank[cutoff--];

    size_t count = written->list.count, id = written->next_turn;
    for (size_t left = written->stale; left; id = id + 1 < count ? id + 1 : 0) {
        size_t rank = written->ranks.items[id] & ~OVERSTATED;
        if (!rank)
            continue;
        left--;
        bool is_chosen = rank > cutoff || (rank == cutoff && ties);
        ties -= is_chosen && rank == cutoff;
        if (!is_chosen && in_turn) {
            is_chosen = true;
            in_turn--;
            written->next_turn = (id + 1) % count;
        }
        if (is_chosen || written->ranks.items[id] & OVERSTATED)
            renew(update, space, written, id, is_chosen);
    }
    if (written->stale)
        update->waiting |= 1 << DETAIL_SITES;
}

bool copy_sites(struct update *update, const struct space *space, struct written_sites *written,
                size_t bytes)
{
    while (update->bytes.count < bytes) {
        if (!written->outdated.count && written->copied == written->list.count)
            return true;
        uint32_t id = written->outdated.count ? written->outdated.items[--written->outdated.count]
                                              : written->copied++;
        put_site(update, space, id, written->list.items[id]);
    }
    return false;
}

void put_all_sites(struct update *update, const struct space *space)
{
    for (uint32_t id = 0; id < space->ledger.sites.count; id++)
        put_site(update, space, id, exact(&space->ledger, id));
}
