#include "report/analysis/ranking.h"

#include "report/base/message.h"

#include <string.h>

void ranking_add(struct ranking *ranking, const struct space *space, const struct reading *reading,
                 struct summary_style style)
{
    for (size_t i = 0; reading->sites && i < space->sites.count; i++) {
        const struct site *site = &space->sites.items[i];
        if (!reading->sites[i].bytes || site->is_ignored)
            continue;
        progress_show("naming sites", i, space->sites.count);
        array_push(ranking, {stack_summary(space->process->run, site->stack, style),
                             reading->sites[i], site->tag == TAG_ESTIMATED});
    }
    progress_clear();
}

ORDER(by_bytes, struct ranked, FALLING(held.bytes) ?: strcmp(x->summary, y->summary));

void ranking_finish(struct ranking *ranking)
{
    SCOPED struct table merged = {0};
    size_t kept = 0;
    array_for_each (row, ranking) {
        void **place = table_place_of(&merged, (uintptr_t)row->summary);
        struct ranked *same = *place;
        if (!same) {
            ranking->items[kept] = *row;
            *place = &ranking->items[kept++];
            continue;
        }
        bool is_counted = same->held.blocks != UNKNOWN && row->held.blocks != UNKNOWN;
        same->held.blocks = is_counted ? same->held.blocks + row->held.blocks : UNKNOWN;
        same->held.bytes += row->held.bytes;
        same->is_estimated |= row->is_estimated;
    }
    ranking->count = 0;
    for (size_t i = 0; i < kept; i++)
        if (ranking->items[i].held.bytes)
            ranking->items[ranking->count++] = ranking->items[i];
    array_sort(ranking, by_bytes);
}
