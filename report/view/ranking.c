#include "report/view/ranking.h"

#include "common/invariant.h"

#include <string.h>
#include <sys/param.h>

/* Past its first few rows, a table drops those below this share of the whole. */
enum { LEAST_ROWS = 3, SMALL_SHARE = 200 };

ORDER(by_bytes, struct ranked, FALLING(held.bytes) ?: strcmp(x->summary, y->summary));

static struct ranking list_sites(const struct space *space, const struct reading *reading)
{
    SCOPED struct weighed_stacks stacks = {0};
    struct ranking sites = {0};
    for (size_t i = 0; reading->sites && i < space->sites.count; i++) {
        const struct site *site = &space->sites.items[i];
        if (!reading->sites[i].bytes || site->is_ignored)
            continue;
        array_push(&stacks, {.stack = site->stack, .weight = reading->sites[i].bytes});
        array_push(&sites, {NULL, reading->sites[i], site->tag == TAG_ESTIMATED, site->stack});
    }
    stacks_summarise(space->process->run, &stacks, ROW_COLUMNS, NULL);
    array_for_each (site, &sites)
        site->summary = stacks.items[site - sites.items].summary;
    return sites;
}

struct ranking ranking_merge(struct ranking taken)
{
    SCOPED struct ranking sites = taken, merged = {0};
    array_sort(&sites, by_bytes);
    SCOPED struct table places = {0};
    array_for_each (site, &sites) {
        struct ranked *row = array_keyed(&merged, &places, (uintptr_t)site->summary,
                                         {.summary = site->summary, .stack = site->stack});
        bool is_counted = row->held.blocks != UNKNOWN && site->held.blocks != UNKNOWN;
        row->held.blocks = is_counted ? row->held.blocks + site->held.blocks : UNKNOWN;
        row->held.bytes += site->held.bytes;
        row->is_estimated |= site->is_estimated;
    }
    struct ranking rows = {0};
    array_for_each (row, &merged)
        if (row->held.bytes)
            array_push(&rows, *row);
    array_sort(&rows, by_bytes);
    return rows;
}

struct ranking reading_rows(const struct space *space, const struct reading *reading)
{
    return ranking_merge(list_sites(space, reading));
}

void ranking_drop_below(struct ranking *ranking, int64_t bytes)
{
    while (ranking->count && array_last(ranking).held.bytes < bytes)
        ranking->count--;
}

ORDER(by_blocks, struct ranked, FALLING(held.blocks) ?: by_bytes(x, y));

void ranking_order(struct ranking *ranking, enum site_order order)
{
    if (order == BY_COUNT)
        array_sort(ranking, by_blocks);
}

struct site_table ranking_table(struct run *run, const struct ranking *ranking,
                                enum table_form form, int64_t whole_bytes,
                                const struct filters *filters, size_t usual)
{
    /* Gains come first and losses last; both ends are worth showing. */
    size_t rows = filters_rows(filters, usual), gains = 0;
    while (gains < ranking->count && ranking->items[gains].held.bytes > 0)
        gains++;
    size_t first = MIN(gains, rows), last = MIN(ranking->count - gains, rows);
    /* Sites too small to matter give way, unless their number was asked for. */
    while (!filters->top && filters->order != BY_COUNT && form == TABLE_OF_LEVELS && gains > rows &&
           first > LEAST_ROWS && ranking->items[first - 1].held.bytes < whole_bytes / SMALL_SHARE)
        first--;
    /* A line for one other site may as well name it. */
    first += ranking->count - first - last == 1 && !filters->top;

    struct site_table table = {.gains = first,
                               .form = form,
                               .others = ranking->count - first - last,
                               .whole_bytes = whole_bytes};
    table.rows = arena_allocate(&run->arena, (first + last) * sizeof *table.rows);
    for (size_t i = 0; i < ranking->count; i++) {
        if (i >= first && i < first + table.others)
            table.other_bytes += ranking->items[i].held.bytes;
        else
            table.rows[table.count++] = ranking->items[i];
    }
    INVARIANT(table.count == first + last);
    return table;
}

struct site_table reading_table(const struct space *space, const struct reading *reading,
                                enum table_form form, const struct filters *filters, size_t usual)
{
    SCOPED struct ranking ranking = reading_rows(space, reading);
    ranking_order(&ranking, form == TABLE_OF_LEVELS ? filters->order : BY_HELD);
    struct site_table table =
        ranking_table(space->process->run, &ranking, form, reading->bytes, filters, usual);
    table.ignored_bytes = reading_ignored_bytes(space, reading);
    table.omitted_bytes = reading->omitted_bytes;
    return table;
}
