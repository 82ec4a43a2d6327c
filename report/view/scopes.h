/* The tables of scopes that a report shows, one for each space. One thread. */
#pragma once

#include "report/analysis/filters.h"

struct scope_row {
    const struct scope *scope;
    struct scope_usage usage;
};

struct scope_table {
    const char *space;
    bool is_sampled;
    /* The largest increases, each scope before those inside it. They belong to the run. */
    struct scope_row *rows;
    size_t count, others;
};

/* Declare it SCOPED. */
NAMED_ARRAY(scope_tables, struct scope_table);

/* Only that of the most telling space, unless --scope or --space is given. None is empty. */
struct scope_tables process_scope_tables(const struct process *process,
                                         const struct filters *filters, size_t usual_rows);
