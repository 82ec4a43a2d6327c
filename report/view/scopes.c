#include "report/view/scopes.h"

#include "report/analysis/pools.h"

#include <string.h>
#include <sys/param.h>

ORDER(by_increase, struct scope_row, FALLING(usage.peak_increase_bytes) ?: RISING(scope));

/* Each scope before those inside it, and siblings in the order in which they first opened. */
static int by_nesting(const void *a, const void *b, void *process)
{
    const struct scope *x = ((const struct scope_row *)a)->scope;
    const struct scope *y = ((const struct scope_row *)b)->scope;
    int by_depth = COMPARE(x->depth, y->depth);
    while (x->parent != y->parent) {
        if (x->depth >= y->depth)
            x = process_scope(process, x->parent);
        else
            y = process_scope(process, y->parent);
    }
    return x == y ? by_depth : COMPARE(x, y);
}

static void add_table(struct scope_tables *tables, const struct process *process, const char *space,
                      size_t most)
{
    SCOPED ARRAY(struct scope_row) rows = {0};
    array_for_each (scope, &process->scopes)
        array_for_each (usage, &scope->usage)
            if (scope->is_selected && strcmp(usage->space, space) == 0 && usage->peak_bytes > 0)
                array_push(&rows, {scope, *usage});
    if (!rows.count)
        return;
    array_sort(&rows, by_increase);
    size_t count = MIN(rows.count, most);
    qsort_r(rows.items, count, sizeof *rows.items, by_nesting, (void *)process);
    struct scope_row *kept = arena_copy(&process->run->arena, rows.items, count * sizeof *kept);
    bool is_sampled = strcmp(space, "host") == 0 && process->host_mode == HOST_SAMPLED;
    array_push(tables, {space, is_sampled, kept, count, rows.count - count});
}

struct scope_tables process_scope_tables(const struct process *process,
                                         const struct filters *filters, size_t usual_rows)
{
    const struct space *pool = NULL;
    array_for_each (space, &process->spaces)
        pool = pool || space->kind != KIND_DEVICE ? pool : largest_pool_in(space);
    const char *const favourites[] = {pool ? pool->name : "device", "device"};
    struct scope_tables tables = {0};
    size_t rows = filters_rows(filters, usual_rows);
    bool wants_all = filters->scope || filters->spaces.count;
    for (size_t i = 0; !wants_all && !tables.count && i < COUNT_OF(favourites); i++)
        add_table(&tables, process, favourites[i], rows);
    SCOPED struct table seen = {0};
    for (int wants_gpu = 1; wants_gpu >= 0; wants_gpu--)
        array_for_each (space, &process->spaces)
            if ((wants_all || !tables.count) && space->is_selected &&
                space_is_gpu(space) == wants_gpu && table_add(&seen, (uintptr_t)space->name))
                add_table(&tables, process, space->name, rows);
    return tables;
}
