/* Writes the view's rows as JSON, for every format that is made of it. One thread. */
#pragma once

#include "report/base/json_writer.h"
#include "report/view/rows.h"

/* A stack is [{"function", "file", "line", "module", "address"}], leaf first, with inlined calls.
 */
void json_cell(struct json *json, struct cell cell);
/* Adds members to the object that is open. */
void json_cells(struct json *json, struct row row);
/* A whole object. */
void json_row(struct json *json, const char *key, struct row row);
/* The member "transfers", by direction. */
void json_transfers(struct json *json, const struct process *process);
/* An array of the `row` of each `item` that `is_wanted`. */
#define json_rows(json, key, item, array, is_wanted, row) \
    json_objects(json, key, item, array, is_wanted, json_cells(json, row))
