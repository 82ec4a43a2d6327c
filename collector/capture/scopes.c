/* The records of scopes. One that is still open counts as if it ended now, so that a killed run
 * shows the scope it died in. */
#include "collector/capture/records.h"

static void put_path(struct update *update, const struct scopes *scopes, uint32_t id,
                     const struct open_path *open)
{
    const struct path *path = path_of(&scopes->paths, id);
    const struct scope_totals *totals = open ? &open->totals : &path->ended;
    UPDATE_PUT(update, SCOPE, scope, id, path->parent, capture_string(path->label), totals->count,
               totals->total_ns, open ? (int64_t)open->first->start_ns : CAPTURE_UNKNOWN,
               open ? (int64_t)open->first->thread->id : CAPTURE_UNKNOWN);
    for (size_t level = 0; level < totals->usage.count; level++) {
        const struct usage *usage = &totals->usage.items[level];
        UPDATE_PUT(update, SCOPE_USAGE, scope_usage,
                   capture_string(scopes->core->levels.items[level]->name), usage->peak_bytes,
                   usage->peak_increase_bytes, usage->delta_bytes);
    }
}

static void put_spans(struct update *update, struct spans *spans)
{
    for (size_t i = update->is_whole ? 0 : spans->written; i < spans->list.count; i++)
        update_put(update, RECORD_SCOPE_SPAN, &spans->list.items[i]);
    spans->written = spans->list.count;
    spans->was_thinned = false;
}

void put_scopes(struct update *update, struct scopes *scopes)
{
    struct map open_paths = scopes_open_paths(scopes);
    for (uint32_t id = 1; id <= scopes->paths.list.count; id++) {
        struct path *path = path_of(&scopes->paths, id);
        const struct open_path *open = map_get(&open_paths, id);
        if (open || path->is_changed || update->is_whole)
            put_path(update, scopes, id, open);
        path->is_changed = false;
    }
    open_paths_deinit(&open_paths);
    put_spans(update, &scopes->spans);
}
