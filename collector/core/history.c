#include "collector/core/history.h"

#include "common/min_heap.h"

/* A snapshot reads every site, so a ledger with many of them starts with longer stretches. */
enum { FIRST_WIDTH_SHIFT = 20, BUDGET_NS_PER_SITE = 2048 };

#define BYTES_OF(site) (site)->held.bytes

static void offer(struct snapshot *snapshot, struct snapshot_site site)
{
    if (snapshot->sites.count < SNAPSHOT_MAX_SITES) {
        vector_push(&snapshot->sites, site);
        if (snapshot->sites.count == SNAPSHOT_MAX_SITES)
            min_heap_make(snapshot->sites.items, SNAPSHOT_MAX_SITES, BYTES_OF);
        return;
    }
    uint64_t omitted = site.held.bytes;
    if (omitted > snapshot->sites.items[0].held.bytes) {
        omitted = snapshot->sites.items[0].held.bytes;
        snapshot->sites.items[0] = site;
        min_heap_sift(snapshot->sites.items, SNAPSHOT_MAX_SITES, 0, BYTES_OF);
    }
    if (omitted > snapshot->omitted_bytes)
        snapshot->omitted_bytes = omitted;
}

static void thin(struct history *history)
{
    unsigned shift = FIRST_WIDTH_SHIFT + ++history->doublings;
    struct snapshot *all = history->snapshots.items;
    size_t count = history->snapshots.count, kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && all[i].time_ns >> shift == all[i + 1].time_ns >> shift)
            vector_deinit(&all[i].sites);
        else
            all[kept++] = all[i];
    }
    history->snapshots.count = kept;
}

void history_advance(struct history *history, const struct ledger *ledger, uint64_t changed_ns,
                     uint64_t time_ns)
{
    if (history->due_ns) {
        struct snapshot *snapshot =
            vector_push(&history->snapshots, (struct snapshot){.time_ns = changed_ns,
                                                               .until_ns = time_ns,
                                                               .live_bytes = ledger->live.bytes});
        for (uint32_t id = 0; id < ledger->sites.count; id++)
            if (ledger->sites.items[id].live.bytes)
                offer(snapshot, (struct snapshot_site){ledger->sites.items[id].live, id});
    }
    if (history->snapshots.count == HISTORY_MAX_SNAPSHOTS)
        while (history->snapshots.count > HISTORY_MAX_SNAPSHOTS * 3 / 4)
            thin(history);

    unsigned shift = FIRST_WIDTH_SHIFT + history->doublings;
    while (ledger->sites.count * BUDGET_NS_PER_SITE >> shift)
        shift++;
    history->due_ns = ((time_ns >> shift) + 1) << shift;
}
