/* The books that every feature writes in: the spaces, the event log and the notes. They know
 * nothing of what the events meant. Under the drain lock.
 *
 * The collector's code may run on the collector thread, which has no libc thread state, or on a
 * program's smallest stack. So it calls nothing of libc but <string.h>, and keeps its frames small.
 */
#pragma once

#include "collector/core/event_log.h"
#include "collector/core/space.h"
#include "common/settings.h"

struct note {
    char *text;
    uint32_t unmeasured_kinds;
};

/* Sees changes before they are made. It returns whether it wants the space's later ones too. */
struct observer {
    bool (*see)(void *context, const struct space *space, const struct change *change);
    void *context;
};

struct core {
    const struct settings *settings;
    /* Of the event being applied. In a query, the time is now. */
    uint64_t time_ns;
    uint32_t thread, scope;

    VECTOR(struct space *) spaces;
    VECTOR(struct level *) levels; /* they keep their places; new ones go last */
    struct event_log log;
    VECTOR(struct note) notes;
    VECTOR(struct capture_cell) cells;
    struct observer observer;
};

void core_init(struct core *core, const struct settings *settings);
void core_check(const struct core *core);

/* Adds a note to the report, unless it is there already. */
void core_note(struct core *core, uint32_t unmeasured_kinds, const char *text);
/* Shows the observer every space again. */
void core_observe(struct core *core, struct observer observer);

/* NULL if the process has not used it. `pool` is NULL for the other kinds. */
struct space *space_find(const struct core *core, enum space_kind kind, int device,
                         const char *pool);
/* Finds or adds a space. Spaces never move. */
struct space *space_get(struct core *core, enum space_kind kind, int device, const char *pool);
/* Every change to a space goes through here, so that its history, its levels and the event log
 * follow. True if the space reached a new peak. Copying a change that was just filled in would
 * stall the processor for longer than all this takes. */
bool space_change(struct core *core, struct space *space, const struct change *change);
void space_take_mark(const struct core *core, struct space *space, enum mark_id mark);

/* The place in `levels` of the one that the pattern names, or -1 if no such space has been used. */
int core_find_level(const struct core *core, const struct space_pattern *pattern);

/* The thread of the event being applied, as a key of a map. */
static inline uint64_t thread_key(const struct core *core)
{
    return core->thread + (uint64_t)1;
}
