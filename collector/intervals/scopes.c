#include "collector/intervals/scopes.h"

#include <sys/param.h>

void scopes_init(struct scopes *scopes, struct core *core)
{
    *scopes = (struct scopes){.core = core};
    TAILQ_INIT(&scopes->open);
}

static struct interval *interval_of(struct open_scope *scope, size_t level)
{
    while (scope->intervals.count <= level)
        vector_push(&scope->intervals, (struct interval){0});
    return &scope->intervals.items[level];
}

/* Gives the latest stretch what the levels have reached since the last call. */
static void take_highs(struct scopes *scopes)
{
    struct open_scope *latest = TAILQ_LAST(&scopes->open, open_scopes);
    for (size_t place = 0; place < scopes->core->levels.count; place++) {
        struct level *level = scopes->core->levels.items[place];
        if (latest)
            interval_raise(interval_of(latest, place), level->high_bytes);
        level->high_bytes = level->bytes;
    }
}

/* The stretch before it takes it over, so that no other scope's peak changes. */
static void end_stretch(struct scopes *scopes, struct open_scope *scope)
{
    struct open_scope *earlier = TAILQ_PREV(scope, open_scopes, in_time);
    for (size_t level = 0; earlier && level < scope->intervals.count; level++)
        interval_raise(interval_of(earlier, level), scope->intervals.items[level].high_bytes);
    TAILQ_REMOVE(&scopes->open, scope, in_time);
}

static struct scope_thread *get_thread(struct scopes *scopes)
{
    struct map_entry *entry = map_insert(&scopes->threads, thread_key(scopes->core));
    if (!entry->pointer) {
        struct scope_thread *thread = entry->pointer = heap_alloc(sizeof *thread);
        TAILQ_INIT(&thread->open);
        thread->id = scopes->core->thread;
    }
    return entry->pointer;
}

static void drop_thread_if_idle(struct scopes *scopes, struct scope_thread *thread)
{
    if (!TAILQ_EMPTY(&thread->open) || thread->refused_pushes)
        return;
    map_take(&scopes->threads, thread->id + (uint64_t)1);
    heap_free(thread, sizeof *thread);
}

/* Without the renewal, scopes that overlap like roof tiles would nest ever deeper. */
static uint32_t parent_path(struct scopes *scopes, struct scope_thread *thread)
{
    if (thread->has_stale_prefixes) {
        uint32_t prefix = 0, depth = 0;
        for (struct open_scope *scope = TAILQ_FIRST(&thread->open);
             scope && depth++ < MAX_PATH_DEPTH; scope = TAILQ_NEXT(scope, in_thread))
            scope->prefix = prefix =
                paths_get(&scopes->paths, prefix, path_of(&scopes->paths, scope->path)->label);
        thread->has_stale_prefixes = false;
    }
    const struct open_scope *innermost = TAILQ_LAST(&thread->open, open_scopes);
    return innermost ? innermost->prefix : 0;
}

void scopes_start(struct scopes *scopes, const struct memory_action *action, const char *label)
{
    struct scope_thread *thread = get_thread(scopes);
    bool is_push = action->type == SCOPE_PUSH;
    if (scopes->open_count == MAX_OPEN_SCOPES || (is_push && thread->refused_pushes)) {
        core_note(scopes->core, 0, "Too many scopes were open at once; some were left out.");
        thread->refused_pushes += is_push;
        return drop_thread_if_idle(scopes, thread);
    }
    struct open_scope *scope = heap_alloc(sizeof *scope);
    scope->thread = thread;
    scope->id = is_push ? 0 : action->address;
    scope->stack = action->bytes;
    scope->start_ns = scopes->core->time_ns;
    size_t paths = scopes->paths.list.count;
    scope->path = scope->prefix = paths_get(&scopes->paths, parent_path(scopes, thread), label);
    if (paths < MAX_PATHS && scopes->paths.list.count == MAX_PATHS)
        core_note(
            scopes->core, 0,
            "There were too many scope labels; the later ones are counted as (other scopes).");
    take_highs(scopes);
    (void)vector_reserve(&scope->intervals, scopes->core->levels.count);
    vector_for_each (level, &scopes->core->levels)
        vector_push(&scope->intervals, interval_begin((*level)->bytes));
    TAILQ_INSERT_TAIL(&scopes->open, scope, in_time);
    TAILQ_INSERT_TAIL(&thread->open, scope, in_thread);
    if (scope->id)
        map_insert(&scopes->by_id, scope->id)->pointer = scope;
    scopes->open_count++;
    scopes_follow_thread(scopes);
}

static void discard(struct scopes *scopes, struct open_scope *scope)
{
    end_stretch(scopes, scope);
    scope->thread->has_stale_prefixes |= TAILQ_NEXT(scope, in_thread) != NULL;
    TAILQ_REMOVE(&scope->thread->open, scope, in_thread);
    drop_thread_if_idle(scopes, scope->thread);
    if (scope->id)
        map_take(&scopes->by_id, scope->id);
    scopes->open_count--;
    vector_deinit(&scope->intervals);
    heap_free(scope, sizeof *scope);
}

static struct usage usage_up_to(const struct scopes *scopes, struct open_scope *scope, size_t level,
                                uint64_t high_bytes)
{
    struct interval whole = {interval_of(scope, level)->start_bytes, high_bytes};
    return interval_usage(whole, scopes->core->levels.items[level]->bytes);
}

struct usage scope_read(const struct scopes *scopes, struct open_scope *scope, size_t level)
{
    uint64_t high_bytes = 0;
    for (struct open_scope *later = scope; later; later = TAILQ_NEXT(later, in_time))
        high_bytes = MAX(high_bytes, interval_of(later, level)->high_bytes);
    return usage_up_to(scopes, scope, level, high_bytes);
}

static void end_scope(struct scopes *scopes, struct open_scope *scope)
{
    struct path *path = path_of(&scopes->paths, scope->path);
    path->ended.count++;
    path->ended.total_ns += scopes->core->time_ns - scope->start_ns;
    path->is_changed = true;
    for (size_t level = 0; level < scopes->core->levels.count; level++)
        scope_totals_add(&path->ended, level, scope_read(scopes, scope, level));
    spans_add(&scopes->spans,
              (struct capture_scope_span){scope->path, scope->thread->id, scope->start_ns,
                                          scopes->core->time_ns, false});
    discard(scopes, scope);
    scopes_follow_thread(scopes);
}

void scopes_pop(struct scopes *scopes, uint64_t stack)
{
    struct scope_thread *thread = map_get(&scopes->threads, thread_key(scopes->core));
    if (!thread)
        return;
    if (thread->refused_pushes) {
        thread->refused_pushes--;
        return drop_thread_if_idle(scopes, thread);
    }
    take_highs(scopes);
    struct open_scope *scope = TAILQ_LAST(&thread->open, open_scopes);
    while (scope && (scope->id || scope->stack != stack))
        scope = TAILQ_PREV(scope, open_scopes, in_thread);
    if (scope)
        end_scope(scopes, scope);
}

struct open_scope *scopes_find(struct scopes *scopes, uint64_t id)
{
    take_highs(scopes);
    return map_get(&scopes->by_id, id);
}

bool scopes_end(struct scopes *scopes, uint64_t id)
{
    struct open_scope *scope = scopes_find(scopes, id);
    if (scope)
        end_scope(scopes, scope);
    return scope;
}

bool scopes_reset_peak(struct scopes *scopes, uint64_t id)
{
    struct open_scope *scope = scopes_find(scopes, id);
    if (!scope)
        return false;
    end_stretch(scopes, scope);
    for (size_t level = 0; level < scopes->core->levels.count; level++)
        interval_of(scope, level)->high_bytes = scopes->core->levels.items[level]->bytes;
    TAILQ_INSERT_TAIL(&scopes->open, scope, in_time);
    scopes_follow_thread(scopes);
    return true;
}

/* A thread with no scope of its own, such as PyTorch's backward thread, works for the one that
 * opened a scope last. */
void scopes_follow_thread(const struct scopes *scopes)
{
    scopes->core->scope = 0;
    if (!scopes->open_count)
        return;
    struct scope_thread *thread = map_get(&scopes->threads, thread_key(scopes->core));
    if (!thread || TAILQ_EMPTY(&thread->open))
        thread = TAILQ_LAST(&scopes->open, open_scopes)->thread;
    scopes->core->scope = TAILQ_LAST(&thread->open, open_scopes)->path;
}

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

struct map scopes_open_paths(struct scopes *scopes)
{
    take_highs(scopes);
    struct map open_paths = {0};
    struct open_scope *scope;
    TAILQ_FOREACH (scope, &scopes->open, in_time) {
        struct scope_totals *totals = &open_path_of(&open_paths, &scopes->paths, scope)->totals;
        totals->count++;
        totals->total_ns += scopes->core->time_ns - scope->start_ns;
    }
    for (size_t level = 0; level < scopes->core->levels.count; level++) {
        uint64_t high_bytes = 0;
        TAILQ_FOREACH_REVERSE (scope, &scopes->open, open_scopes, in_time) {
            high_bytes = MAX(high_bytes, interval_of(scope, level)->high_bytes);
            scope_totals_add(&open_path_of(&open_paths, &scopes->paths, scope)->totals, level,
                             usage_up_to(scopes, scope, level, high_bytes));
        }
    }
    return open_paths;
}

void open_paths_deinit(struct map *open_paths)
{
    map_for_each (entry, open_paths) {
        struct open_path *path = entry->pointer;
        vector_deinit(&path->totals.usage);
        heap_free(path, sizeof *path);
    }
    map_deinit(open_paths);
}
