/* The records of scopes. One that is still open counts as if it ended now, so that a killed run
 * shows the scope it died in. */
#include "collector/scopes/model.h"
#include "collector/scopes/scopes.h"

#include <sys/param.h>

bool scopes_need_whole(const struct collector *collector)
{
    return collector->scopes->spans.was_thinned;
}

/* The path's entry in `with_open`, which starts as a copy of its ended scopes' totals. */
static struct scope_totals *totals_for(struct map *with_open, struct paths *paths, uint32_t id)
{
    struct map_entry *entry = map_insert(with_open, id);
    if (!entry->pointer) {
        const struct scope_totals *ended = &path_of(paths, id)->ended;
        struct scope_totals *copy = entry->pointer = heap_alloc(sizeof *copy);
        copy->count = ended->count;
        copy->total_ns = ended->total_ns;
        vector_for_each (usage, &ended->usage)
            vector_push(&copy->usage, *usage);
    }
    return entry->pointer;
}

static void add_open_scopes(struct scopes *scopes, uint64_t time_ns, struct map *with_open)
{
    struct open_scope *scope;
    TAILQ_FOREACH (scope, &scopes->open, in_time) {
        struct scope_totals *totals = totals_for(with_open, &scopes->paths, scope->path);
        totals->count++;
        totals->total_ns += time_ns - scope->start_ns;
    }
    for (size_t gauge = 0; gauge < scopes->gauges.list.count; gauge++) {
        uint64_t peak = 0;
        TAILQ_FOREACH_REVERSE (scope, &scopes->open, open_scopes, in_time) {
            peak = MAX(peak, levels_of(scope, gauge)->high_bytes);
            scope_totals_add(map_get(with_open, scope->path), gauge,
                             usage_of(scopes, scope, gauge, peak));
        }
    }
}

static void put_path(const struct scopes *scopes, uint32_t id, const struct scope_totals *totals,
                     struct update *update)
{
    const struct path *path = path_of(&scopes->paths, id);
    UPDATE_PUT(update, SCOPE, scope, id, path->parent, capture_string(path->label), totals->count,
               totals->total_ns);
    for (size_t gauge = 0; gauge < totals->usage.count; gauge++) {
        const struct scope_usage *usage = &totals->usage.items[gauge];
        TEXT_BUFFER(name, SPACE_NAME_BYTES);
        gauge_name(scopes->gauges.list.items[gauge], &name);
        UPDATE_PUT(update, SCOPE_USAGE, scope_usage, capture_string(name.bytes), usage->peak_bytes,
                   usage->peak_increase_bytes, usage->delta_bytes);
    }
}

void scopes_put(struct collector *collector, struct update *update)
{
    struct scopes *scopes = scopes_now(collector);
    struct map with_open = {0};
    add_open_scopes(scopes, collector->time_ns, &with_open);
    for (uint32_t id = 1; id <= scopes->paths.list.count; id++) {
        struct path *path = path_of(&scopes->paths, id);
        struct scope_totals *totals = map_get(&with_open, id);
        if (totals || path->is_changed || update->is_whole)
            put_path(scopes, id, totals ? totals : &path->ended, update);
        path->is_changed = false;
        if (totals) {
            vector_deinit(&totals->usage);
            heap_free(totals, sizeof *totals);
        }
    }
    map_deinit(&with_open);
    spans_put(&scopes->spans, update);
}
