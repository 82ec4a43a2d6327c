#include "collector/core/timeline.h"

enum { FIRST_WIDTH_SHIFT = 10 };

void timeline_deinit(struct timeline *timeline)
{
    vector_deinit(&timeline->closed);
}

uint64_t timeline_highest_since(const struct timeline *timeline, uint64_t time_ns)
{
    uint64_t highest = 0;
    for (size_t i = timeline->closed.count + 1; i--;) {
        const struct timeline_point *point =
            i < timeline->closed.count ? &timeline->closed.items[i] : &timeline->open;
        uint64_t bytes = point->last_ns < time_ns ? point->last_bytes : point->high_bytes;
        highest = bytes > highest ? bytes : highest;
        if (point->last_ns < time_ns)
            break;
    }
    return highest;
}

static void absorb(struct timeline_point *point, const struct timeline_point *later)
{
    if (later->high_bytes > point->high_bytes) {
        point->high_ns = later->high_ns;
        point->high_bytes = later->high_bytes;
    }
    if (later->low_bytes < point->low_bytes)
        point->low_bytes = later->low_bytes;
    point->last_ns = later->last_ns;
    point->last_bytes = later->last_bytes;
}

static void thin(struct timeline *timeline)
{
    unsigned shift = FIRST_WIDTH_SHIFT + ++timeline->doublings;
    struct timeline_point *kept = timeline->closed.items;
    for (size_t i = 1; i < timeline->closed.count; i++) {
        const struct timeline_point *point = &timeline->closed.items[i];
        if (point->first_ns >> shift == kept->first_ns >> shift)
            absorb(kept, point);
        else
            *++kept = *point;
    }
    timeline->closed.count = kept - timeline->closed.items + 1;
    timeline->written = 0;
}

void timeline_open_point(struct timeline *timeline, uint64_t time_ns, uint64_t bytes)
{
    if (timeline->open_until_ns)
        vector_push(&timeline->closed, timeline->open);
    if (timeline->closed.count == TIMELINE_MAX_POINTS)
        while (timeline->closed.count > TIMELINE_MAX_POINTS * 3 / 4)
            thin(timeline);
    unsigned shift = FIRST_WIDTH_SHIFT + timeline->doublings;
    timeline->open_until_ns = ((time_ns >> shift) + 1) << shift;
    timeline->open = (struct timeline_point){time_ns, time_ns, bytes, bytes, time_ns, bytes};
}
