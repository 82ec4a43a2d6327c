/* The levels that scopes follow, one for each name that a user can ask about. A gauge is only a
 * view of a space or of a sum of spaces. Under the drain lock. Zero is empty. */
#pragma once

#include "collector/core/space.h"
#include "common/text.h"

enum { SPACE_NAME_BYTES = 80 };

struct level_gauge {
    struct space *space;
    bool is_sum; /* of the space's family */
};

/* Gauges keep their places; new ones go last. */
struct gauges {
    VECTOR(struct level_gauge) list;
    size_t spaces_seen;
};

void gauges_deinit(struct gauges *gauges);
/* Adds the gauges of spaces that are new since the last call. */
void gauges_update(struct gauges *gauges, const struct collector *collector);
/* NULL if no such space has been used. */
const struct level_gauge *gauges_find(const struct gauges *gauges,
                                      const struct space_pattern *pattern);
void gauge_name(struct level_gauge gauge, struct text *name);

static inline uint64_t gauge_level(struct level_gauge gauge)
{
    return gauge.is_sum ? gauge.space->sum->live_bytes : gauge.space->ledger.live.bytes;
}

static inline uint64_t gauge_peak(struct level_gauge gauge)
{
    return gauge.is_sum ? gauge.space->sum->peak_bytes : ledger_peak(&gauge.space->ledger);
}

/* The highest level since the last call. */
static inline uint64_t gauge_take_high(struct level_gauge gauge)
{
    uint64_t *high = gauge.is_sum ? &gauge.space->sum->high_bytes : &gauge.space->high_bytes;
    uint64_t taken = *high;
    *high = gauge_level(gauge);
    return taken;
}
