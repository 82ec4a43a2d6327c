#include "collector/intervals/spans.h"

static bool covers_tick(const struct spans *spans, const struct capture_scope_span *span)
{
    return !spans->doublings || (span->start_ns ^ span->end_ns) >> spans->doublings;
}

static void thin(struct spans *spans)
{
    spans->doublings++;
    spans->was_thinned = true;
    size_t kept = 0;
    vector_for_each (span, &spans->list)
        if (covers_tick(spans, span))
            spans->list.items[kept++] = *span;
    spans->list.count = kept;
}

void spans_add(struct spans *spans, struct capture_scope_span span)
{
    while (spans->list.count == MAX_SPANS)
        thin(spans);
    if (covers_tick(spans, &span))
        vector_push(&spans->list, span);
}
