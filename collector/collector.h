/* Everything known about the process, as a plain function of its events in order. No hooks or
 * threads are in here. Under the drain lock and inside heap_guard, so allocations never return
 * NULL.
 *
 * This code may run on the collector thread, which has no libc thread state, or on a program's
 * smallest stack: it calls nothing of libc but <string.h>, and keeps its frames small. */
#pragma once

#include "collector/core/event_log.h"
#include "collector/core/space.h"
#include "collector/host/blocks.h"
#include "collector/host/mappings.h"
#include "collector/inlet/events.h"
#include "common/settings.h"

struct note {
    char *text;
    uint32_t unmeasured_kinds;
    bool is_written;
};

/* One thread's latest host and mmap releases, which it may yet take back. Zero is empty. */
struct host_releases {
    struct host_block block;
    struct released_pieces pieces;
};

struct collector {
    const struct settings *settings;
    /* Of the event being applied; between drains, the time is that of the last one. */
    uint64_t time_ns;
    uint32_t thread;
    struct host_releases *releases; /* that thread's */

    struct host_blocks host;
    struct mappings mappings;
    struct gpu *gpu;           /* NULL until its first event */
    struct scopes *scopes;     /* NULL until its first event */
    struct sessions *sessions; /* NULL while none is open */
    VECTOR(struct space *) spaces;
    struct event_log log;
    VECTOR(struct note) notes;
};

void collector_init(struct collector *collector, const struct settings *settings);
void collector_deinit(struct collector *collector);

/* `payload` is aligned to 8 bytes, and lasts for this call only. */
void collector_apply(struct collector *collector, const struct memory_action *action,
                     const void *payload);
/* A few events wait for the next one to show what they mean. Before the figures are read, this
 * applies them if they have waited so long. True if it applied any. */
bool collector_catch_up(struct collector *collector, uint64_t age_ns);
/* The scope to name for the event being applied, or 0. */
uint32_t collector_scope(struct collector *collector);
/* Whether the event log or a session wants the space's changes. */
bool collector_observes(const struct collector *collector, const struct space *space);
/* Called before each change to a space that is observed. */
void collector_observe(struct collector *collector, const struct space *space,
                       const struct change *change, bool is_free);
/* Adds a note to the report, unless it is there already. */
void collector_note(struct collector *collector, uint32_t unmeasured_kinds, const char *text);
