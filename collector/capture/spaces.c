/* The records of a space, whether a process's or a session's. */
#include "collector/capture/records.h"

static void put_site(struct update *update, const struct space *space, uint32_t id)
{
    const struct ledger *ledger = &space->ledger;
    const struct site *site = &ledger->sites.items[id];
    UPDATE_PUT(update, SITE, site, .space = space->id, .id = id,
               .stack = update_stack(update, site->stack), .tag = site->tag, .epoch = site->epoch,
               .allocations = site->allocations, .total_bytes = site->total_bytes,
               .live_bytes = site->live.bytes, .live_blocks = site->live.blocks);
    for (int mark = 0; mark < MARK_COUNT; mark++) {
        uint64_t epoch = ledger->marks[mark].epoch;
        if (!epoch || epoch > site->epoch)
            continue;
        struct holding held = ledger_site_at(ledger, id, mark);
        if (held.blocks || held.bytes)
            UPDATE_PUT(update, SITE_MARK, site_mark, mark, held.bytes, held.blocks);
    }
}

static void put_ledger(struct update *update, struct space *space)
{
    struct ledger *ledger = &space->ledger;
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
    size_t count = update->is_whole ? ledger->sites.count : ledger->changed.count;
    for (size_t i = 0; i < count; i++)
        put_site(update, space, update->is_whole ? i : ledger->changed.items[i]);
    ledger_forget_changes(ledger);
}

static void put_point(struct update *update, uint32_t space, const struct timeline_point *point)
{
    UPDATE_PUT(update, POINT, point, .space = space, .first_ns = point->first_ns,
               .high_ns = point->high_ns, .high_bytes = point->high_bytes,
               .low_bytes = point->low_bytes, .last_ns = point->last_ns,
               .last_bytes = point->last_bytes);
}

static void put_timeline(struct update *update, uint32_t space, struct timeline *timeline)
{
    for (size_t i = update->is_whole ? 0 : timeline->written; i < timeline->closed.count; i++)
        put_point(update, space, &timeline->closed.items[i]);
    if (timeline->open_until_ns)
        put_point(update, space, &timeline->open);
    timeline->written = timeline->closed.count;
}

static void put_history(struct update *update, struct space *space)
{
    struct history *history = &space->history;
    for (size_t i = update->is_whole ? 0 : history->written; i < history->snapshots.count; i++) {
        const struct snapshot *snapshot = &history->snapshots.items[i];
        UPDATE_PUT(update, SNAPSHOT, snapshot, .space = space->id, .time_ns = snapshot->time_ns,
                   .until_ns = snapshot->until_ns, .live_bytes = snapshot->live_bytes,
                   .omitted_bytes = snapshot->omitted_bytes);
        vector_for_each (site, &snapshot->sites)
            UPDATE_PUT(update, SNAPSHOT_SITE, snapshot_site, site->site, site->held.bytes,
                       site->held.blocks);
    }
    history->written = history->snapshots.count;
}

void put_space(struct update *update, struct space *space)
{
    put_ledger(update, space);
    put_timeline(update, space->id, &space->timeline);
    put_history(update, space);
}
