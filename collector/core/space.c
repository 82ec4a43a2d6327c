#include "collector/core/space.h"

#include "collector/collector.h"

#include <string.h>

static bool is_family(const struct space *space, enum space_kind kind, const char *pool)
{
    return space->kind == kind && (kind != KIND_POOL || strcmp(space->pool, pool) == 0);
}

struct space *space_find(const struct collector *collector, enum space_kind kind, int device,
                         const char *pool)
{
    vector_for_each (space, &collector->spaces)
        if ((*space)->device == device && is_family(*space, kind, pool))
            return *space;
    return NULL;
}

/* The earliest space of a family owns the sum. */
static struct space *first_of_family(const struct collector *collector, const struct space *member)
{
    struct space **space = collector->spaces.items;
    while (!is_family(*space, member->kind, member->pool))
        space++;
    return *space;
}

struct space *space_get(struct collector *collector, enum space_kind kind, int device,
                        const char *pool)
{
    struct space *space = space_find(collector, kind, device, pool);
    if (space)
        return space;

    const struct settings *settings = collector->settings;
    space = heap_alloc(sizeof *space);
    space->id = collector->spaces.count;
    space->kind = kind;
    space->device = device;
    space->pool = kind == KIND_POOL ? heap_copy_string(pool) : NULL;
    space->is_sampled = kind == KIND_HOST && settings->host == HOST_SAMPLED;
    space->is_observed = collector_observes(collector, space);
    vector_push(&collector->spaces, space);
    if (kind == KIND_DEVICE || kind == KIND_POOL)
        space->sum = &first_of_family(collector, space)->own_sum;
    return space;
}

void spaces_deinit(struct collector *collector)
{
    vector_for_each (entry, &collector->spaces) {
        struct space *space = *entry;
        ledger_deinit(&space->ledger);
        timeline_deinit(&space->timeline);
        history_deinit(&space->history);
        heap_free_string(space->pool);
        heap_free(space, sizeof *space);
    }
    vector_deinit(&collector->spaces);
}

static __attribute__((noinline)) void take_mark(struct collector *collector, struct space *space,
                                                enum mark_id mark)
{
    ledger_take_mark(&space->ledger, mark, collector->time_ns, collector_scope(collector));
}

void spaces_take_mark(struct collector *collector, enum mark_id mark)
{
    vector_for_each (space, &collector->spaces)
        take_mark(collector, *space, mark);
}

static void mark_pools_of(struct collector *collector, const struct space *device)
{
    vector_for_each (space, &collector->spaces)
        if ((*space)->kind == KIND_POOL && (*space)->device == device->device)
            take_mark(collector, *space, MARK_DEVICE_PEAK);
}

/* A pool reports a block just after the device allocation that made room for it, so the device's
 * peak is best explained by the pool's highest level while that peak lasts. */
static __attribute__((noinline)) void follow_device_peak(struct collector *collector,
                                                         struct space *pool)
{
    if (pool->ledger.live.bytes <= pool->ledger.marks[MARK_DEVICE_PEAK].held.bytes)
        return;
    const struct space *device = space_find(collector, KIND_DEVICE, pool->device, NULL);
    if (device && device->ledger.live.bytes == ledger_peak(&device->ledger))
        take_mark(collector, pool, MARK_DEVICE_PEAK);
}

static inline void before_change(struct collector *collector, struct space *space,
                                 const struct change *change, bool is_free)
{
    if (collector->time_ns >= space->history.due_ns)
        history_advance(&space->history, &space->ledger, space->timeline.open.last_ns,
                        collector->time_ns);
    if (space->is_observed)
        collector_observe(collector, space, change, is_free);
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline bool after_rise(struct collector *collector, struct space *space, uint64_t bytes)
{
    uint64_t level = space->ledger.live.bytes;
    timeline_add(&space->timeline, collector->time_ns, level);
    space->high_bytes = larger(space->high_bytes, level);
    bool is_peak = level > ledger_peak(&space->ledger);
    if (is_peak)
        take_mark(collector, space, MARK_PEAK);

    struct space_sum *sum = space->sum;
    if (sum) {
        sum->live_bytes += bytes;
        sum->high_bytes = larger(sum->high_bytes, sum->live_bytes);
        sum->peak_bytes = larger(sum->peak_bytes, sum->live_bytes);
        if (space->kind == KIND_POOL)
            follow_device_peak(collector, space);
        else if (is_peak)
            mark_pools_of(collector, space);
    }
    return is_peak;
}

bool space_alloc(struct collector *collector, struct space *space, struct change change)
{
    before_change(collector, space, &change, false);
    ledger_add(&space->ledger, change.site, change.amount);
    return after_rise(collector, space, change.amount.bytes);
}

bool space_restore(struct collector *collector, struct space *space, struct change change)
{
    before_change(collector, space, &change, false);
    ledger_restore(&space->ledger, change.site, change.amount);
    return after_rise(collector, space, change.amount.bytes);
}

void space_free(struct collector *collector, struct space *space, struct change change)
{
    before_change(collector, space, &change, true);
    ledger_remove(&space->ledger, change.site, change.amount);
    timeline_add(&space->timeline, collector->time_ns, space->ledger.live.bytes);
    if (space->sum)
        space->sum->live_bytes -= change.amount.bytes;
}
