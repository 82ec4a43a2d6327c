#include "report/analysis/history.h"

#include "report/model/events.h"

#include <sys/param.h>

struct site_state {
    struct holding now, recorded;
    bool is_touched;
};

struct builder {
    struct site_history history;
    struct site_state *sites;
    ARRAY(size_t) touched;
    /* For a replay: the instants still wanted, and the state so far. */
    ARRAY(int64_t) wanted_ns;
    size_t next_wanted;
    int64_t changed_ns, bytes;
};

struct timeline space_timeline(const struct space *space, size_t most)
{
    struct timeline timeline = {0};
    size_t stride = stride_for(space->timeline.count, most);
    array_for_each (point, &space->timeline) {
        if ((point - space->timeline.items) % stride == 0)
            array_push(&timeline, *point);
        struct point *joined = &array_last(&timeline);
        if (point->high_bytes > joined->high_bytes) {
            joined->high_ns = point->high_ns;
            joined->high_bytes = point->high_bytes;
        }
        joined->low_bytes = MIN(joined->low_bytes, point->low_bytes);
        joined->last_ns = point->last_ns;
        joined->last_bytes = point->last_bytes;
    }
    return timeline;
}

static struct builder builder_make(const struct space *space)
{
    struct builder builder = {.sites = allocate(space->sites.count, sizeof *builder.sites),
                              .changed_ns = UNKNOWN};
    array_reserve(&builder.history.changes, 1);
    return builder;
}

static struct site_history builder_finish(struct builder *builder)
{
    free(builder->sites);
    free(builder->touched.items);
    free(builder->wanted_ns.items);
    return builder->history;
}

static struct holding *touch(struct builder *builder, size_t id)
{
    struct site_state *site = &builder->sites[id];
    if (!site->is_touched)
        array_push(&builder->touched, id);
    site->is_touched = true;
    return &site->now;
}

ORDER(by_id, size_t, COMPARE(*x, *y));

static void add_moment(struct builder *builder, struct snapshot moment)
{
    struct site_history *history = &builder->history;
    moment.first = history->changes.count;
    array_sort(&builder->touched, by_id);
    array_for_each (id, &builder->touched) {
        struct site_state *site = &builder->sites[*id];
        if (site->now.bytes != site->recorded.bytes || site->now.blocks != site->recorded.blocks)
            array_push(&history->changes, {*id, site->recorded, site->now});
        site->recorded = site->now;
        site->is_touched = false;
    }
    builder->touched.count = 0;
    moment.count = history->changes.count - moment.first;
    array_push(&history->moments, moment);
}

struct site_history space_snapshot_history(const struct space *space, size_t most)
{
    struct builder builder = builder_make(space);
    const struct snapshot_site *entries = space->snapshot_sites.items;
    size_t stride = stride_for(space->snapshots.count, most);
    for (size_t index = 0; index < space->snapshots.count; index += stride) {
        const struct snapshot *snapshot = &space->snapshots.items[index];
        for (size_t i = snapshot->first; i < snapshot->first + snapshot->count; i++)
            *touch(&builder, entries[i].site) =
                (struct holding){entries[i].bytes, entries[i].blocks};
        add_moment(&builder, *snapshot);
        for (size_t i = snapshot->first; i < snapshot->first + snapshot->count; i++)
            *touch(&builder, entries[i].site) = (struct holding){0};
    }
    return builder_finish(&builder);
}

static void add_wanted_moment(const struct event *event, void *context)
{
    struct builder *builder = context;
    size_t first_wanted = builder->next_wanted;
    while (builder->next_wanted < builder->wanted_ns.count &&
           builder->wanted_ns.items[builder->next_wanted] < event->time_ns)
        builder->next_wanted++;
    if (builder->next_wanted > first_wanted && builder->changed_ns != UNKNOWN)
        add_moment(builder, (struct snapshot){.time_ns = builder->changed_ns,
                                              .until_ns = event->time_ns,
                                              .live_bytes = builder->bytes});
    event_apply(event, touch(builder, event->site - event->space->sites.items));
    builder->bytes += event_change(event);
    builder->changed_ns = event->time_ns;
}

struct site_history space_history(const struct space *space, size_t most)
{
    if (!events_may_count_blocks(space))
        return space_snapshot_history(space, most);
    struct builder builder = builder_make(space);
    SCOPED struct timeline timeline = space_timeline(space, most);
    array_for_each (point, &timeline) {
        array_push(&builder.wanted_ns, point->high_ns);
        array_push(&builder.wanted_ns, point->last_ns);
    }
    bool is_whole = events_replay(space, add_wanted_moment, &builder);
    struct site_history history = builder_finish(&builder);
    if (is_whole)
        return history;
    site_history_deinit(&history);
    return space_snapshot_history(space, most);
}

void site_history_deinit(struct site_history *history)
{
    free(history->moments.items);
    free(history->changes.items);
}
