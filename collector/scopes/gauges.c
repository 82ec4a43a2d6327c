#include "collector/scopes/gauges.h"

#include "collector/collector.h"

void gauges_deinit(struct gauges *gauges)
{
    vector_deinit(&gauges->list);
}

void gauges_update(struct gauges *gauges, const struct collector *collector)
{
    for (; gauges->spaces_seen < collector->spaces.count; gauges->spaces_seen++) {
        struct space *space = collector->spaces.items[gauges->spaces_seen];
        if (space->sum == &space->own_sum)
            vector_push(&gauges->list, (struct level_gauge){space, true});
        /* Users have no name for one device's part of a pool. */
        if (space->kind != KIND_POOL)
            vector_push(&gauges->list, (struct level_gauge){space, false});
    }
}

const struct level_gauge *gauges_find(const struct gauges *gauges,
                                      const struct space_pattern *pattern)
{
    vector_for_each (gauge, &gauges->list) {
        const struct space *space = gauge->space;
        int device = gauge->is_sum ? NO_DEVICE : space->device;
        if (device == pattern->device &&
            space_pattern_matches(pattern, space->kind, device, space->pool))
            return gauge;
    }
    return NULL;
}

void gauge_name(struct level_gauge gauge, struct text *name)
{
    const struct space *space = gauge.space;
    text_add(name, space_kind_name(space->kind));
    if (space->kind == KIND_POOL)
        text_format(name, ":%s", space->pool);
    else if (space->kind == KIND_DEVICE && !gauge.is_sum)
        text_format(name, ":%d", space->device);
}
