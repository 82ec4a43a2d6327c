#include "collector/intervals/scopes.h"

#include "collector/scopes/actions.h"
#include "collector/scopes/model.h"

#include <sys/param.h>

static void raise_high(struct open_scope *scope, size_t gauge, uint64_t bytes)
{
    if (scope) {
        struct scope_levels *levels = levels_of(scope, gauge);
        levels->high_bytes = MAX(levels->high_bytes, bytes);
    }
}

struct scopes *scopes_now(struct collector *collector)
{
    if (!collector->scopes) {
        collector->scopes = heap_alloc(sizeof *collector->scopes);
        TAILQ_INIT(&collector->scopes->open);
    }
    struct scopes *scopes = collector->scopes;
    gauges_update(&scopes->gauges, collector);
    for (size_t gauge = 0; gauge < scopes->gauges.list.count; gauge++)
        raise_high(TAILQ_LAST(&scopes->open, open_scopes), gauge,
                   gauge_take_high(scopes->gauges.list.items[gauge]));
    return scopes;
}

static void begin_stretch(struct scopes *scopes, struct open_scope *scope)
{
    for (size_t gauge = 0; gauge < scopes->gauges.list.count; gauge++)
        levels_of(scope, gauge)->high_bytes = gauge_level(scopes->gauges.list.items[gauge]);
    TAILQ_INSERT_TAIL(&scopes->open, scope, in_time);
}

/* The stretch before it takes it over, so that no other scope's peak changes. */
static void end_stretch(struct scopes *scopes, struct open_scope *scope)
{
    for (size_t gauge = 0; gauge < scope->levels.count; gauge++)
        raise_high(TAILQ_PREV(scope, open_scopes, in_time), gauge,
                   scope->levels.items[gauge].high_bytes);
    TAILQ_REMOVE(&scopes->open, scope, in_time);
}

static uint64_t key_of_thread(uint32_t id)
{
    return id + (uint64_t)1;
}

static struct scope_thread *get_thread(struct scopes *scopes, uint32_t id)
{
    struct map_entry *entry = map_insert(&scopes->threads, key_of_thread(id));
    if (!entry->pointer) {
        struct scope_thread *thread = entry->pointer = heap_alloc(sizeof *thread);
        TAILQ_INIT(&thread->open);
        thread->id = id;
    }
    return entry->pointer;
}

static void drop_thread_if_idle(struct scopes *scopes, struct scope_thread *thread)
{
    if (!TAILQ_EMPTY(&thread->open) || thread->refused_pushes)
        return;
    map_remove(&scopes->threads, map_find(&scopes->threads, key_of_thread(thread->id)));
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

static void start(struct collector *collector, const struct memory_action *action,
                  const char *label)
{
    struct scopes *scopes = collector->scopes;
    struct scope_thread *thread = get_thread(scopes, collector->thread);
    bool is_push = action->type == SCOPE_PUSH;
    if (scopes->open_count == MAX_OPEN_SCOPES || (is_push && thread->refused_pushes)) {
        collector_note(collector, 0, "Too many scopes were open at once; some were left out.");
        thread->refused_pushes += is_push;
        return drop_thread_if_idle(scopes, thread);
    }
    struct open_scope *scope = heap_alloc(sizeof *scope);
    scope->thread = thread;
    scope->id = is_push ? 0 : action->address;
    scope->stack = action->bytes;
    scope->start_ns = collector->time_ns;
    scope->path = scope->prefix = paths_get(&scopes->paths, parent_path(scopes, thread), label);
    (void)vector_reserve(&scope->levels, scopes->gauges.list.count);
    begin_stretch(scopes, scope);
    vector_for_each (levels, &scope->levels)
        levels->start_bytes = levels->high_bytes;
    TAILQ_INSERT_TAIL(&thread->open, scope, in_thread);
    if (scope->id)
        map_insert(&scopes->by_id, scope->id)->pointer = scope;
    scopes->open_count++;
}

static void discard(struct scopes *scopes, struct open_scope *scope)
{
    end_stretch(scopes, scope);
    scope->thread->has_stale_prefixes |= TAILQ_NEXT(scope, in_thread) != NULL;
    TAILQ_REMOVE(&scope->thread->open, scope, in_thread);
    drop_thread_if_idle(scopes, scope->thread);
    if (scope->id)
        map_remove(&scopes->by_id, map_find(&scopes->by_id, scope->id));
    scopes->open_count--;
    vector_deinit(&scope->levels);
    heap_free(scope, sizeof *scope);
}

static struct scope_usage read_gauge(struct scopes *scopes, struct open_scope *scope, size_t gauge)
{
    uint64_t peak = 0;
    for (struct open_scope *later = scope; later; later = TAILQ_NEXT(later, in_time))
        peak = MAX(peak, levels_of(later, gauge)->high_bytes);
    return usage_of(scopes, scope, gauge, peak);
}

void scope_end(struct collector *collector, struct open_scope *scope)
{
    struct scopes *scopes = collector->scopes;
    struct path *path = path_of(&scopes->paths, scope->path);
    path->ended.count++;
    path->ended.total_ns += collector->time_ns - scope->start_ns;
    path->is_changed = true;
    for (size_t gauge = 0; gauge < scopes->gauges.list.count; gauge++)
        scope_totals_add(&path->ended, gauge, read_gauge(scopes, scope, gauge));
    spans_add(&scopes->spans, (struct capture_scope_span){scope->path, scope->thread->id,
                                                          scope->start_ns, collector->time_ns});
    discard(scopes, scope);
}

static void pop(struct collector *collector, uint64_t stack)
{
    struct scopes *scopes = collector->scopes;
    struct scope_thread *thread = map_get(&scopes->threads, key_of_thread(collector->thread));
    if (!thread)
        return;
    if (thread->refused_pushes) {
        thread->refused_pushes--;
        return drop_thread_if_idle(scopes, thread);
    }
    struct open_scope *scope = TAILQ_LAST(&thread->open, open_scopes);
    while (scope && (scope->id || scope->stack != stack))
        scope = TAILQ_PREV(scope, open_scopes, in_thread);
    if (scope)
        scope_end(collector, scope);
}

void scopes_apply(struct collector *collector, const struct memory_action *action,
                  const char *label)
{
    if (action->type == SCOPE_END) {
        struct open_scope *scope = scopes_find(collector, action->address);
        if (scope)
            scope_end(collector, scope);
        return;
    }
    scopes_now(collector);
    if (action->type == SCOPE_POP)
        pop(collector, action->bytes);
    else
        start(collector, action, label);
}

const struct gauges *scopes_gauges(struct collector *collector)
{
    return &scopes_now(collector)->gauges;
}

size_t scopes_open_count(const struct collector *collector)
{
    return collector->scopes ? collector->scopes->open_count : 0;
}

struct open_scope *scopes_find(struct collector *collector, uint64_t id)
{
    return map_get(&scopes_now(collector)->by_id, id);
}

const char *scope_label(const struct collector *collector, const struct open_scope *scope)
{
    return path_of(&collector->scopes->paths, scope->path)->label;
}

struct scope_usage scope_read(struct collector *collector, struct open_scope *scope,
                              const struct level_gauge *gauge)
{
    return read_gauge(collector->scopes, scope, gauge - collector->scopes->gauges.list.items);
}

void scope_reset_peak(struct collector *collector, struct open_scope *scope)
{
    end_stretch(collector->scopes, scope);
    begin_stretch(collector->scopes, scope);
}

/* A thread with no scope of its own, such as PyTorch's backward thread, works for the one that
 * opened a scope last. */
uint32_t scopes_current_path(const struct collector *collector)
{
    struct scopes *scopes = collector->scopes;
    if (!scopes->open_count)
        return 0;
    struct scope_thread *thread = map_get(&scopes->threads, key_of_thread(collector->thread));
    if (!thread || TAILQ_EMPTY(&thread->open))
        thread = TAILQ_LAST(&scopes->open, open_scopes)->thread;
    return TAILQ_LAST(&thread->open, open_scopes)->path;
}

void scopes_deinit(struct collector *collector)
{
    struct scopes *scopes = collector->scopes;
    for (struct open_scope *scope = TAILQ_FIRST(&scopes->open), *next; scope; scope = next) {
        next = TAILQ_NEXT(scope, in_time);
        vector_deinit(&scope->levels);
        heap_free(scope, sizeof *scope);
    }
    map_for_each (entry, &scopes->threads)
        heap_free(entry->pointer, sizeof(struct scope_thread));
    map_deinit(&scopes->threads);
    map_deinit(&scopes->by_id);
    gauges_deinit(&scopes->gauges);
    paths_deinit(&scopes->paths);
    spans_deinit(&scopes->spans);
    heap_free(scopes, sizeof *scopes);
    collector->scopes = NULL;
}
