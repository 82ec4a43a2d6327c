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

/* An array with an object for each `item` of an ARRAY. */
#define json_rows(json, key, item, array, row) \
    do {                                       \
        json_begin_array(json, key);           \
        array_for_each (item, array)           \
            json_row(json, NULL, row);         \
        json_end_array(json);                  \
    } while (0)
