#include "collector/collector.h"

#include "collector/gpu/gpu.h"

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
    if (action->type <= ACTION_RESTORE && action->kind == KIND_HOST)
        host_blocks_apply(collector, action);
    else if (action->type <= ACTION_PROTECT && action->kind == KIND_MMAP)
        mappings_apply(collector, action, payload);
    else if (action->type == ACTION_NOTE)
        collector_note(collector, action->bytes, payload);
    else
        gpu_apply(collector, action, payload);
}

uint32_t collector_scope(struct collector *collector)
{
    (void)collector;
    return 0;
}

void collector_observe(struct collector *collector, const struct space *space,
                       const struct change *change, bool is_free)
{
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
