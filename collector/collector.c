#include "collector/collector.h"

#include "collector/gpu/gpu.h"
#include "collector/intervals/scopes.h"
#include "collector/intervals/sessions.h"

#include <string.h>

enum { MAX_NOTES = 256 };

void collector_init(struct collector *collector, const struct settings *settings)
{
    *collector = (struct collector){
        .settings = settings,
        .log.is_bounded = settings->events == EVENTS_RECENT,
    };
}

void collector_deinit(struct collector *collector)
{
    sessions_deinit(collector);
    if (collector->scopes)
        scopes_deinit(collector);
    if (collector->gpu)
        gpu_deinit(collector);
    host_blocks_deinit(&collector->host);
    mappings_deinit(&collector->mappings);
    spaces_deinit(collector);
    event_log_deinit(&collector->log);
    vector_for_each (note, &collector->notes)
        heap_free_string(note->text);
    vector_deinit(&collector->notes);
}

void collector_apply(struct collector *collector, const struct memory_action *action,
                     const void *payload)
{
    bool is_host = action->type <= ACTION_RESTORE && action->kind == KIND_HOST;
    bool is_mapping = action->type <= ACTION_PROTECT && action->kind == KIND_MMAP;
    if (!is_host && !is_mapping && action->type != ACTION_NOTE &&
        gpu_hold_back(collector, action, payload))
        return;
    if (__builtin_expect(collector->sessions != NULL, 0))
        sessions_before_event(collector, action);
    if (is_host)
        host_blocks_apply(collector, action);
    else if (is_mapping)
        mappings_apply(collector, action, payload);
    else if (action->type == ACTION_NOTE)
        collector_note(collector, action->bytes, payload);
    else if (action->type >= ACTION_FIRST_SCOPE)
        scopes_apply(collector, action, payload);
    else
        gpu_apply(collector, action, payload);
}

bool collector_catch_up(struct collector *collector, uint64_t age_ns)
{
    return gpu_catch_up(collector, age_ns);
}

uint32_t collector_scope(struct collector *collector)
{
    return collector->scopes ? scopes_current_path(collector) : 0;
}

static bool is_logged(const struct collector *collector, const struct space *space)
{
    bool is_host = space->kind == KIND_HOST || space->kind == KIND_MMAP;
    return !is_host || collector->settings->events == EVENTS_ALL;
}

bool collector_observes(const struct collector *collector, const struct space *space)
{
    return is_logged(collector, space) || sessions_watch(collector, space);
}

void collector_observe(struct collector *collector, const struct space *space,
                       const struct change *change, bool is_free)
{
    if (collector->sessions)
        sessions_observe(collector, space, change, is_free);
    if (!is_logged(collector, space))
        return;
    event_log_add(&collector->log, (struct logged_event){
                                       .time_ns = collector->time_ns,
                                       .address = change->address,
                                       .bytes = change->amount.bytes,
                                       .thread = collector->thread,
                                       .space = space->id,
                                       .scope = collector_scope(collector),
                                       .stack = change->stack,
                                       .site = change->site,
                                       .is_free = is_free,
                                   });
}

void collector_note(struct collector *collector, uint32_t unmeasured_kinds, const char *text)
{
    vector_for_each (note, &collector->notes)
        if (strcmp(note->text, text) == 0)
            return;
    if (collector->notes.count < MAX_NOTES)
        vector_push(&collector->notes,
                    (struct note){heap_copy_string(text), unmeasured_kinds, false});
}
