#include "report/view/changes.h"

#include "report/view/ranking.h"

#include <string.h>
#include <sys/param.h>

/* Of the user's lines, where whole stacks do not match. */
enum { INNER_LINES = 2 };

void changes_add(struct site_changes *changes, struct alignment *alignment, int side,
                 const struct space *space, const struct reading *reading)
{
    for (size_t i = 0; i < space->sites.count; i++) {
        const struct site *site = &space->sites.items[i];
        if (!reading->sites[i].bytes || site->is_ignored)
            continue;
        SCOPED struct trail trail = stack_trail(space->process->run, site->stack);
        struct site_change change = {
            .stack = site->stack,
            .side = side,
            .key = alignment_key(alignment, side, &trail, MAX_STEPS),
            .inner_key = alignment_key(alignment, side, &trail, trail.own + INNER_LINES),
        };
        change.held[side] = reading->sites[i];
        array_push(changes, change);
    }
}

static int64_t weight_of(const struct site_change *change)
{
    return MAX(llabs(change->held[BEFORE].bytes), llabs(change->held[AFTER].bytes));
}

ORDER(by_claim, struct site_change, FALLING(side) ?: COMPARE(weight_of(y), weight_of(x)) ?: RISING(key));

/* Of those that share a key, the later run's largest gives the stack. */
static void merge_by_key(struct site_changes *changes)
{
    SCOPED struct table merged = {0};
    size_t kept = 0;
    array_sort(changes, by_claim);
    array_for_each (change, changes) {
        struct site_change *same = &changes->items[table_index(&merged, change->key, kept)];
        if (same == &changes->items[kept]) {
            changes->items[kept++] = *change;
            continue;
        }
        for (int side = 0; side < SIDES; side++) {
            struct holding *sum = &same->held[side], part = change->held[side];
            bool is_counted = sum->blocks != UNKNOWN && part.blocks != UNKNOWN;
            *sum = (struct holding){sum->bytes + part.bytes,
                                    is_counted ? sum->blocks + part.blocks : UNKNOWN};
        }
    }
    changes->count = kept;
}

static bool is_unmatched(const struct site_change *change)
{
    return !change->held[!change->side].bytes;
}

/* Sites whose outer callers changed, as when code moves into a new function, match by the rest. */
static void match_by_inner_lines(struct site_changes *changes)
{
    SCOPED struct table before = {0}, after = {0};
    array_for_each (change, changes)
        if (is_unmatched(change))
            table_add(change->side == BEFORE ? &before : &after, change->inner_key);
    array_for_each (change, changes)
        if (is_unmatched(change) &&
            *table_place_of(change->side == BEFORE ? &after : &before, change->inner_key))
            change->key = ~change->inner_key;
    merge_by_key(changes);
}

/* The sites that did not change take part, since a row must be told from them too. */
static void summarise_side(struct site_changes *changes, struct run runs[SIDES], int side)
{
    SCOPED struct weighed_stacks stacks = {0};
    array_for_each (change, changes)
        if (change->side == side)
            array_push(&stacks, {.stack = change->stack, .weight = weight_of(change)});
    stacks_summarise(&runs[side], &stacks, ROW_COLUMNS, NULL);
    size_t next = 0;
    array_for_each (change, changes) {
        if (change->side != side)
            continue;
        change->summary = intern(&runs[AFTER].strings, stacks.items[next++].summary);
        change->key = (uintptr_t)change->summary;
    }
}

ORDER(by_growth, struct site_change,
      COMPARE(change_growth(y).bytes, change_growth(x).bytes) ?: strcmp(x->summary, y->summary));

void changes_finish(struct site_changes *changes, struct run runs[SIDES])
{
    merge_by_key(changes);
    match_by_inner_lines(changes);
    for (int side = 0; side < SIDES; side++)
        summarise_side(changes, runs, side);
    merge_by_key(changes);
    size_t kept = 0;
    array_for_each (change, changes)
        if (change_growth(change).bytes)
            changes->items[kept++] = *change;
    changes->count = kept;
    array_sort(changes, by_growth);
}
