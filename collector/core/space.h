/* A space: one ledger with its timeline and history. Under the drain lock. */
#pragma once

#include "collector/core/history.h"
#include "collector/core/ledger.h"
#include "collector/core/timeline.h"

/* The bytes held under a name that users can ask about: `host`, `device:0`, or the sum of the
 * spaces that differ only in their device, as in `device` and `pool:torch`. */
struct level {
    uint64_t bytes, peak_bytes;
    uint64_t high_bytes; /* the most since scopes last took it */
    const struct space *first;
    int device; /* NO_DEVICE for a sum */
    char name[80];
};

struct space {
    struct ledger ledger;
    struct timeline timeline;
    struct history history;
    struct level *level, *device_level; /* the second is NULL unless the kind is `device` */
    uint32_t id;
    enum space_kind kind;
    int device;
    char *pool; /* NULL unless it is one */
    bool is_sampled, is_logged, is_observed;
};

enum change_type {
    CHANGE_ALLOC,
    CHANGE_RESTORE, /* a free is taken back */
    CHANGE_FREE,
};

/* A block, or part of one, entering or leaving a space. */
struct change {
    enum change_type type;
    bool may_fail; /* a restore may follow this free */
    uint64_t address;
    struct holding amount;
    uint32_t site;
    uint32_t stack; /* of the call that made the change */
};

/* Changes the ledger and the timeline, and marks a new peak. True if there is one. */
static inline bool space_record(struct space *space, const struct change *change, uint64_t time_ns,
                                uint32_t scope)
{
    struct ledger *ledger = &space->ledger;
    if (change->type == CHANGE_ALLOC)
        ledger_add(ledger, change->site, change->amount);
    else if (change->type == CHANGE_FREE)
        ledger_remove(ledger, change->site, change->amount);
    else
        ledger_restore(ledger, change->site, change->amount);
    timeline_add(&space->timeline, time_ns, ledger->live.bytes);
    bool is_peak = change->type != CHANGE_FREE && ledger->live.bytes > ledger_peak(ledger);
    if (is_peak)
        ledger_take_mark(ledger, MARK_PEAK, time_ns, scope);
    return is_peak;
}

static inline void level_change(struct level *level, const struct change *change)
{
    if (change->type == CHANGE_FREE) {
        level->bytes -= change->amount.bytes;
    } else if ((level->bytes += change->amount.bytes) > level->high_bytes) {
        level->high_bytes = level->bytes;
        level->peak_bytes = level->bytes > level->peak_bytes ? level->bytes : level->peak_bytes;
    }
}

static inline bool space_matches(const struct space *space, const struct space_pattern *pattern)
{
    return space_pattern_matches(pattern, space->kind, space->device, space->pool);
}
