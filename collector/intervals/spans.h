/* When scopes began and ended, in bounded number, for timelines. Under the drain lock. Zero is
 * empty.
 *
 * A span is kept if it covers a tick, and the ticks move apart as the room runs out. So long scopes
 * all stay, short ones are sampled evenly, and whatever encloses a kept span is kept. */
#pragma once

#include "collector/base/vector.h"
#include "common/capture/format.h"

enum { MAX_SPANS = 8192 };

struct spans {
    VECTOR(struct capture_scope_span) list;
    unsigned doublings;
    size_t written;   /* spans of the list that the capture has */
    bool was_thinned; /* so the capture has others too */
};

void spans_add(struct spans *spans, struct capture_scope_span span);
