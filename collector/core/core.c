#include "collector/core/core.h"

#include "common/capture/limits.h"
#include "common/text.h"

enum { KEPT_NOTES = 256 };
_Static_assert(KEPT_NOTES + (1 << KIND_COUNT) < MAX_NOTES, "a capture holds every note");

void core_init(struct core *core, const struct settings *settings)
{
    *core =
        (struct core){.settings = settings, .log.keeps_recent = settings->events == EVENTS_RECENT};
}

void core_check(const struct core *core)
{
    vector_for_each (space, &core->spaces)
        ledger_check(&(*space)->ledger);
    vector_for_each (level, &core->levels) {
        uint64_t bytes = 0;
        vector_for_each (space, &core->spaces)
            if ((*space)->level == *level || (*space)->device_level == *level)
                bytes += (*space)->ledger.live.bytes;
        INVARIANT(bytes == (*level)->bytes && bytes <= (*level)->peak_bytes);
    }
}

static bool has_note(const struct core *core, uint32_t unmeasured_kinds, const char *text)
{
    vector_for_each (note, &core->notes)
        if (!(unmeasured_kinds & ~note->unmeasured_kinds) && strcmp(note->text, text) == 0)
            return true;
    return false;
}

void core_note(struct core *core, uint32_t unmeasured_kinds, const char *text)
{
    if (has_note(core, unmeasured_kinds, text))
        return;
    /* One that is left out still tells which kinds it was about. */
    if (core->notes.count >= KEPT_NOTES)
        text = "There were too many notes; the later ones were left out.";
    if (!has_note(core, unmeasured_kinds, text))
        vector_push(&core->notes, (struct note){heap_copy_string(text), unmeasured_kinds});
}

void core_observe(struct core *core, struct observer observer)
{
    core->observer = observer;
    vector_for_each (space, &core->spaces)
        (*space)->is_observed = true;
}

int core_find_level(const struct core *core, const struct space_pattern *pattern)
{
    for (size_t place = 0; place < core->levels.count; place++) {
        const struct level *level = core->levels.items[place];
        if (level->device == pattern->device && space_matches(level->first, pattern))
            return (int)place;
    }
    return -1;
}

static struct level *get_level(struct core *core, const struct space *space, int device)
{
    int place = core_find_level(core, &(struct space_pattern){space->kind, device, space->pool});
    if (place >= 0)
        return core->levels.items[place];
    struct level *level = heap_alloc(sizeof *level);
    level->first = space;
    level->device = device;
    struct text name = text_in(level->name, sizeof level->name);
    text_add(&name, space_kind_name(space->kind));
    if (space->pool)
        text_format(&name, ":%s", space->pool);
    else if (device != NO_DEVICE)
        text_format(&name, ":%d", device);
    vector_push(&core->levels, level);
    return level;
}

struct space *space_find(const struct core *core, enum space_kind kind, int device,
                         const char *pool)
{
    vector_for_each (entry, &core->spaces) {
        struct space *space = *entry;
        if (space->kind == kind && space->device == device &&
            (!pool || strcmp(space->pool, pool) == 0))
            return space;
    }
    return NULL;
}

struct space *space_get(struct core *core, enum space_kind kind, int device, const char *pool)
{
    struct space *space = space_find(core, kind, device, pool);
    if (space)
        return space;
    space = heap_alloc(sizeof *space);
    space->id = core->spaces.count;
    space->kind = kind;
    space->device = device;
    space->pool = pool ? heap_copy_string(pool) : NULL;
    space->is_logged = true;
    space->is_observed = core->observer.see;
    space->level = get_level(core, space, NO_DEVICE);
    space->device_level = kind == KIND_DEVICE ? get_level(core, space, device) : NULL;
    vector_push(&core->spaces, space);
    return space;
}

void space_take_mark(const struct core *core, struct space *space, enum mark_id mark)
{
    ledger_take_mark(&space->ledger, mark, core->time_ns, core->scope);
}

static __attribute__((noinline)) void publish_change(struct core *core, struct space *space,
                                                     const struct change *change)
{
    if (space->is_observed)
        space->is_observed = core->observer.see(core->observer.context, space, change);
    if (space->is_logged)
        event_log_add(&core->log, (struct logged_event){
                                      .time_ns = core->time_ns,
                                      .address = change->address,
                                      .bytes = change->amount.bytes,
                                      .thread = core->thread,
                                      .space = space->id,
                                      .scope = core->scope,
                                      .stack = change->stack,
                                      .site = change->site,
                                      .is_free = change->type == CHANGE_FREE,
                                  });
}

bool space_change(struct core *core, struct space *space, const struct change *change)
{
    if (core->time_ns >= space->history.due_ns)
        history_advance(&space->history, &space->ledger, space->timeline.open.last_ns,
                        core->time_ns);
    if (space->is_observed || space->is_logged)
        publish_change(core, space, change);
    level_change(space->level, change);
    if (space->device_level)
        level_change(space->device_level, change);
    return space_record(space, change, core->time_ns, core->scope);
}
