/* The records of a space, whether a process's or a session's. */
#include "collector/capture/records.h"

#include <sys/param.h>

enum { TYPICAL_SNAPSHOT_SITE_BYTES = 10 };

static void put_totals(struct update *update, const struct space *space)
{
    const struct ledger *ledger = &space->ledger;
    UPDATE_PUT(update, SPACE, space, .id = space->id, .kind = space->kind, .device = space->device,
               .pool = capture_string(space->pool), .sampled = space->is_sampled,
               .live_bytes = ledger->live.bytes, .live_blocks = ledger->live.blocks,
               .total_bytes = ledger->total_bytes, .allocations = ledger->allocations,
               .frees = ledger_frees(ledger));
    for (int id = 0; id < MARK_COUNT; id++) {
        const struct mark *mark = &ledger->marks[id];
        if (mark->epoch)
            UPDATE_PUT(update, MARK, mark, .space = space->id, .mark = id, .epoch = mark->epoch,
                       .time_ns = mark->time_ns, .bytes = mark->held.bytes,
                       .blocks = mark->held.blocks, .scope = mark->scope);
    }
}

static void put_point(struct update *update, uint32_t space, const struct timeline_point *point)
{
    UPDATE_PUT(update, POINT, point, .space = space, .first_ns = point->first_ns,
               .high_ns = point->high_ns, .high_bytes = point->high_bytes,
               .low_bytes = point->low_bytes, .last_ns = point->last_ns,
               .last_bytes = point->last_bytes);
}

static void put_timeline(struct update *update, const struct space *space, size_t first)
{
    const struct timeline *timeline = &space->timeline;
    for (size_t i = first; i < timeline->closed.count; i++)
        put_point(update, space->id, &timeline->closed.items[i]);
    if (timeline->open_until_ns)
        put_point(update, space->id, &timeline->open);
}

/* Those whose until_ns is above the first time, and not above the second. */
static void put_snapshots(struct update *update, const struct space *space, uint64_t after_ns,
                          uint64_t until_ns)
{
    vector_for_each (snapshot, &space->history.snapshots) {
        if (snapshot->until_ns <= after_ns || snapshot->until_ns > until_ns)
            continue;
        UPDATE_PUT(update, SNAPSHOT, snapshot, .space = space->id, .time_ns = snapshot->time_ns,
                   .until_ns = snapshot->until_ns, .live_bytes = snapshot->live_bytes,
                   .omitted_bytes = snapshot->omitted_bytes);
        vector_for_each (site, &snapshot->sites)
            UPDATE_PUT(update, SNAPSHOT_SITE, snapshot_site, site->site, site->held.bytes,
                       site->held.blocks);
    }
}

/* Short of credit it puts only the newest, so that those of a killed run are spread over all of it.
 */
static void put_history(struct update *update, const struct space *space,
                        struct written_space *written)
{
    uint64_t after_ns = update->extent == EXTENT_LAST ? written->unbroken_ns : written->latest_ns;
    uint64_t newest_ns = after_ns;
    int64_t bytes = 0, credit = update_credit(update, DETAIL_HISTORY);
    vector_for_each (snapshot, &space->history.snapshots) {
        if (snapshot->until_ns > after_ns) {
            newest_ns = snapshot->until_ns;
            bytes += TYPICAL_SNAPSHOT_SITE_BYTES * snapshot->sites.count;
        }
    }
    if (newest_ns > after_ns && credit > 0) {
        put_snapshots(update, space, bytes <= credit ? after_ns : newest_ns - 1, newest_ns);
        written->latest_ns = newest_ns;
        if (bytes <= credit && after_ns == written->unbroken_ns)
            written->unbroken_ns = newest_ns;
    } else if (newest_ns > after_ns) {
        update->waiting |= 1 << DETAIL_HISTORY;
    }
}

void put_spaces(struct update *update, const struct core *core, struct written *written)
{
    size_t count = core->spaces.count;
    int64_t stale_spaces = 0;
    for (size_t id = 0; id < count; id++) {
        struct space *space = core->spaces.items[id];
        if (id == written->spaces.count)
            vector_push(&written->spaces, (struct written_space){.epoch = UINT64_MAX});
        struct written_space *said = &written->spaces.items[id];
        if (space->ledger.changed.count || space->ledger.epoch != said->epoch) {
            update->payer = PAYER_TOTALS;
            put_totals(update, space);
            put_timeline(update, space, space->timeline.written);
            space->timeline.written = space->timeline.closed.count;
            said->epoch = space->ledger.epoch;
            put_new_sites(update, space, &said->sites);
        }
        stale_spaces += said->sites.stale > 0;
    }
    /* Each space in turn has the first claim on the credit. */
    written->first_space++;
    for (size_t step = 0; step < count; step++) {
        size_t id = (written->first_space + step) % count;
        struct written_space *said = &written->spaces.items[id];
        bool was_stale = said->sites.stale;
        if (was_stale)
            put_stale_sites(update, core->spaces.items[id], &said->sites,
                            update_credit(update, DETAIL_SITES) / MAX(stale_spaces, 1));
        stale_spaces -= was_stale;
        put_history(update, core->spaces.items[id], said);
    }
}

bool copy_spaces(struct update *update, const struct core *core, struct written *written,
                 size_t bytes)
{
    for (size_t id = 0; id < written->spaces.count; id++) {
        const struct space *space = core->spaces.items[id];
        struct written_space *said = &written->spaces.items[id];
        size_t start = update->bytes.count;
        put_totals(update, space);
        /* So that any number of spaces leaves room for the rest. */
        bytes += MIN(update->bytes.count - start, SIZE_MAX - bytes);
        if (!copy_sites(update, space, &said->sites, bytes))
            return false;
        put_snapshots(update, space, said->copied_ns, said->latest_ns);
        said->copied_ns = said->latest_ns;
    }
    return true;
}

void put_timelines(struct update *update, const struct core *core)
{
    vector_for_each (space, &core->spaces)
        put_timeline(update, *space, 0);
}

void forget_copied_spaces(struct written *written)
{
    vector_for_each (said, &written->spaces) {
        said->copied_ns = said->sites.copied = 0;
        vector_deinit(&said->sites.outdated);
    }
}

void put_window_space(struct update *update, const struct space *space)
{
    put_totals(update, space);
    put_all_sites(update, space);
    put_timeline(update, space, 0);
}
