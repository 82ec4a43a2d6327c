/* The data of the HTML report: one JSON value for the run, one for each process and one for each
 * space, so that the page unpacks only what it shows. One thread. */
#pragma once

#include "report/analysis/summary.h"
#include "report/base/gzip.h"
#include "report/formats/json_rows.h"
#include "report/view/phrases.h"

/* `detail` is the most sites, points, moments or rows of any other kind that a part may hold. */
struct part {
    struct json json;
    struct run *run;
    const struct filters *filters;
    size_t detail;
};

/* Each adds the members of a part, which is an object. Parts are numbered in this order: the run,
 * then each process followed by its selected spaces. */
void write_run_part(struct part *part);
void write_process_part(struct part *part, const struct process *process);
void write_space_part(struct part *part, const struct space *space);
/* The most rows that a table in a process's part would have. */
size_t longest_table(const struct process *process);
/* page.c. The whole page, around its gzipped parts. */
void write_page(FILE *out, const struct bytes *parts, size_t count);

/* The member "resident" of a process, and "hosts" of the run. */
void write_resident(struct part *part, const struct resident *resident);
void write_hosts(struct part *part);
/* The members "timeline" and "history" of a space. Sites are numbered by their place in `sites`. */
void write_history(struct part *part, const struct space *space, const struct listed_sites *sites);

/* NULL gives null. */
static inline void part_text(struct part *part, const char *key, const char *text)
{
    json_string(&part->json, key, text ? printable(part->run, text) : NULL);
}

enum { PART_COLUMNS = 90 };

/* Adds members to the object that is open, as the page takes them: texts are printable, a stack is
 * only its summary, and no device is NO_DEVICE. */
static inline void part_row(struct part *part, struct row row)
{
    for (struct cell *cell = row.cells; cell < row.cells + MAX_CELLS; cell++) {
        if (cell->type == CELL_STACK)
            part_text(part, cell->key,
                      cell->stack ? stack_summary(part->run, cell->stack, PART_COLUMNS) : NULL);
        else if (cell->type == CELL_TEXT)
            part_text(part, cell->key, cell->text);
        else
            json_cell(&part->json,
                      cell->type == CELL_DEVICE ? NUMBER(cell->key, cell->number) : *cell);
    }
}

/* Like json_rows. Any further cells are the page's own. */
#define part_rows(part, key, item, array, is_wanted, row, ...) \
    json_objects(&(part)->json, key, item, array, is_wanted,   \
                 (part_row(part, row), part_row(part, ROW(__VA_ARGS__))))
