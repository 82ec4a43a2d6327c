#include "collector/intervals/spans.h"

static bool covers_tick(const struct spans *spans, const struct capture_scope_span *span)
{
    return !spans->doublings || (span->start_ns ^ span->end_ns) >> spans->doublings;
}

static void thin(struct spans *spans)
{
    spans->doublings++;
    spans->was_thinned = true;
    size_t kept = 0, written = 0;
    for (size_t i = 0; i < spans->list.count; i++) {
        if (covers_tick(spans, &spans->list.items[i]))
            spans->list.items[kept++] = spans->list.items[i];
        if (i < spans->written)
            written = kept;
    }
    spans->list.count = kept;
    spans->written = written;
}

void spans_add(struct spans *spans, struct capture_scope_span span)
{
    while (spans->list.count == MAX_SPANS)
        thin(spans);
    if (covers_tick(spans, &span))
        vector_push(&spans->list, span);
}
