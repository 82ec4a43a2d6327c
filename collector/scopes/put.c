/* The records of scopes. One that is still open counts as if it ended now, so that a killed run
 * shows the scope it died in. */
#include "collector/intervals/scopes.h"
#include "collector/scopes/model.h"

#include <sys/param.h>

bool scopes_need_whole(const struct collector *collector)
{
    return collector->scopes->spans.was_thinned;
}

/* A path that has open scopes. */
struct open_path {
    struct scope_totals totals; /* of its ended scopes too */
    const struct open_scope *first;
};

static struct open_path *open_path_of(struct map *open_paths, const struct paths *paths,
                                      const struct open_scope *scope)
{
    struct map_entry *entry = map_insert(open_paths, scope->path);
    if (!entry->pointer) {
        const struct scope_totals *ended = &path_of(paths, scope->path)->ended;
        struct open_path *path = entry->pointer = heap_alloc(sizeof *path);
        *path = (struct open_path){{.count = ended->count, .total_ns = ended->total_ns}, scope};
        vector_for_each (usage, &ended->usage)
            vector_push(&path->totals.usage, *usage);
    }
    return entry->pointer;
}

static void add_open_scopes(struct scopes *scopes, uint64_t time_ns, struct map *open_paths)
{
    struct open_scope *scope;
    TAILQ_FOREACH (scope, &scopes->open, in_time) {
        struct scope_totals *totals = &open_path_of(open_paths, &scopes->paths, scope)->totals;
        totals->count++;
        totals->total_ns += time_ns - scope->start_ns;
    }
    for (size_t gauge = 0; gauge < scopes->gauges.list.count; gauge++) {
        uint64_t peak = 0;
        TAILQ_FOREACH_REVERSE (scope, &scopes->open, open_scopes, in_time) {
            peak = MAX(peak, levels_of(scope, gauge)->high_bytes);
            scope_totals_add(&open_path_of(open_paths, &scopes->paths, scope)->totals, gauge,
                             usage_of(scopes, scope, gauge, peak));
        }
    }
}

static void put_path(const struct scopes *scopes, uint32_t id, const struct open_path *open,
                     struct update *update)
{
    const struct path *path = path_of(&scopes->paths, id);
    const struct scope_totals *totals = open ? &open->totals : &path->ended;
    UPDATE_PUT(update, SCOPE, scope, id, path->parent, capture_string(path->label), totals->count,
               totals->total_ns, open ? (int64_t)open->first->start_ns : CAPTURE_UNKNOWN,
               open ? (int64_t)open->first->thread->id : CAPTURE_UNKNOWN);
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
    struct map open_paths = {0};
    add_open_scopes(scopes, collector->time_ns, &open_paths);
    for (uint32_t id = 1; id <= scopes->paths.list.count; id++) {
        struct path *path = path_of(&scopes->paths, id);
        struct open_path *open = map_get(&open_paths, id);
        if (open || path->is_changed || update->is_whole)
            put_path(scopes, id, open, update);
        path->is_changed = false;
        if (open) {
            vector_deinit(&open->totals.usage);
            heap_free(open, sizeof *open);
        }
    }
    map_deinit(&open_paths);
    spans_put(&scopes->spans, update);
}
