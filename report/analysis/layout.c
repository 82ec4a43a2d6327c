#include "report/analysis/layout.h"

#include "report/model/events.h"

/* What is known of one address, for segments or for blocks. */
struct place {
    struct placed_block block;
    int64_t gaps; /* in the log before its latest event */
    bool is_held;
    bool is_settled; /* by its first event after the time */
};

struct replay {
    const struct space *pool;
    int64_t time_ns;
    int64_t gaps, gaps_by_then; /* in the log so far; and up to the time */
    ARRAY(struct place) places;
    struct table indexes[2];
};

static struct place *place_of(struct replay *replay, enum segment_kind segment, uint64_t address)
{
    return array_keyed(&replay->places, &replay->indexes[segment != NO_SEGMENT], address, {0});
}

static void see_event(const struct event *event, void *context)
{
    struct replay *replay = context;
    bool is_later = event->time_ns > replay->time_ns;
    replay->gaps += event->missing_before > 0;
    replay->gaps_by_then = is_later ? replay->gaps_by_then : replay->gaps;
    if (event->space != replay->pool)
        return;
    struct place *place = place_of(replay, event->segment, event->address);
    /* After a further gap, a free may be that of a later block. */
    if (place->is_settled || (is_later && replay->gaps > replay->gaps_by_then))
        return;
    bool is_known = place->is_held && place->gaps == replay->gaps;
    if (!is_later || !is_known)
        place->block = (struct placed_block){.segment = event->segment,
                                             .address = event->address,
                                             .bytes = event->bytes,
                                             .stack = !event->segment  ? event->site->stack
                                                      : event->is_free ? NULL
                                                                       : event->stack};
    place->is_held = event->is_free == is_later;
    place->is_settled = is_later;
    place->gaps = replay->gaps;
}

ORDER(by_address, struct placed_block, RISING(address) ?: FALLING(segment));

struct layout pool_layout(const struct space *pool, int64_t time_ns)
{
    struct replay replay = {pool, time_ns, .gaps = 0};
    events_visit_with_segments(pool->process, see_event, &replay);
    array_for_each (block, &pool->process->layout)
        if (process_space(pool->process, block->space) == pool && block->allocated_ns <= time_ns) {
            struct place *place = place_of(&replay, block->segment, block->address);
            if (!place->is_settled)
                *place = (struct place){*block, replay.gaps_by_then, .is_held = true};
        }
    struct layout layout = {0};
    array_for_each (place, &replay.places)
        if (place->is_held && place->gaps == replay.gaps_by_then)
            array_push(&layout, place->block);
    array_sort(&layout, by_address);
    free(replay.places.items);
    free(replay.indexes[0].slots);
    free(replay.indexes[1].slots);
    return layout;
}
