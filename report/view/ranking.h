/* The sites of a reading, largest first, with those that read the same merged, and the table
 * that shows the first of them. One thread. */
#pragma once

#include "report/analysis/filters.h"
#include "report/analysis/summary.h"

struct ranked {
    const char *summary;       /* see summary.h */
    struct holding held;       /* blocks may be unknown */
    bool is_estimated;         /* the driver gave no size for some of it */
    const struct frame *stack; /* of its largest site */
};

/* Declare it SCOPED. */
NAMED_ARRAY(ranking, struct ranked);

/* Takes a row for each site, and merges and sorts them. */
struct ranking ranking_merge(struct ranking taken);
/* Of the sites that hold something and are not ignored. */
struct ranking reading_rows(const struct space *space, const struct reading *reading);
/* For one that is sorted by its bytes. */
void ranking_drop_below(struct ranking *ranking, int64_t bytes);
/* Sorts it by its blocks, if that is the order asked for. */
void ranking_order(struct ranking *ranking, enum site_order order);

/* The summaries of a table fill what its figures leave of a line of 100 columns. */
enum { ROW_COLUMNS = 68 };

enum table_form { TABLE_OF_LEVELS, TABLE_OF_CHANGES };

struct site_table {
    struct ranked *rows; /* the largest gains, then the largest losses; they belong to the run */
    size_t count, gains;
    enum table_form form;
    size_t others; /* the rows that are left out between the two */
    int64_t other_bytes;
    int64_t whole_bytes, ignored_bytes, omitted_bytes; /* of the reading */
};

/* Keeps --top rows at each end of a ranking, or else about `usual`. */
struct site_table ranking_table(struct run *run, const struct ranking *ranking,
                                enum table_form form, int64_t whole_bytes,
                                const struct filters *filters, size_t usual);
/* The same for one reading, with what it leaves out. */
struct site_table reading_table(const struct space *space, const struct reading *reading,
                                enum table_form form, const struct filters *filters, size_t usual);
