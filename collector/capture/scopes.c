/* The records of scopes. One that is still open counts as if it ended now, so that a killed run
 * shows the scope it died in. */
#include "collector/capture/records.h"

/* The figures of any further open scopes wait for credit, as those of ended ones do. */
enum { FRESH_OPEN_PATHS = 8 };

static int64_t open_since_ns(const struct open_path *open)
{
    return open ? (int64_t)open->first->start_ns : CAPTURE_UNKNOWN;
}

static void put_path(struct update *update, const struct scopes *scopes, uint32_t id,
                     const struct open_path *open)
{
    const struct path *path = path_of(&scopes->paths, id);
    const struct scope_totals *totals = open ? &open->totals : &path->ended;
    UPDATE_PUT(update, SCOPE, scope, id, path->parent, capture_string(path->label), totals->count,
               totals->total_ns, open_since_ns(open),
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
    if (update->extent == EXTENT_WHOLE) {
        for (size_t i = 0; i < spans->written; i++)
            update_put(update, RECORD_SCOPE_SPAN, &spans->list.items[i]);
        return;
    }
    bool starts_afresh = update->extent == EXTENT_LAST && spans->was_thinned;
    if (starts_afresh)
        spans->written = spans->was_thinned = 0;
    while (spans->written < spans->list.count && update_credit(update, DETAIL_HISTORY) > 0) {
        struct capture_scope_span span = spans->list.items[spans->written];
        span.is_first = spans->written++ == 0 && starts_afresh;
        update_put(update, RECORD_SCOPE_SPAN, &span);
    }
    if (spans->written < spans->list.count)
        update->waiting |= 1 << DETAIL_HISTORY;
}

void put_scopes(struct update *update, struct scopes *scopes, struct written *written)
{
    struct map open_paths = scopes_open_paths(scopes);
    size_t fresh = 0;
    turns_for_each (i, &written->paths, scopes->paths.list.count) {
        struct path *path = &scopes->paths.list.items[i];
        const struct open_path *open = map_get(&open_paths, i + 1);
        bool is_urgent =
            i < written->paths.known &&
            (path->written_open_ns != open_since_ns(open) || (open && fresh++ < FRESH_OPEN_PATHS));
        path->is_changed |= open != NULL && update->extent != EXTENT_WHOLE;
        if (is_urgent)
            update_takes_at_once(update, &path->is_changed);
        else if (!update_takes(update, DETAIL_SCOPES, &written->paths, i, &path->is_changed))
            continue;
        put_path(update, scopes, i + 1, open);
        path->written_open_ns = open_since_ns(open);
    }
    open_paths_deinit(&open_paths);
    put_spans(update, &scopes->spans);
}
