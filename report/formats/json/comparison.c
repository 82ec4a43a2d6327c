#include "report/formats/json/comparison.h"

#include "report/formats/json_rows.h"

enum { SCHEMA = 1 };

static void write_run(struct json *json, const char *key, const struct run *run)
{
    json_begin_object(json, key);
    json_cells(json, ROW(TEXT("directory", run->directory), TEXT("run_id", run->id)));
    json_begin_array(json, "warnings");
    array_for_each (warning, &run->warnings)
        json_string(json, NULL, *warning);
    json_end_array(json);
    json_end_object(json);
}

static struct row change_row(const struct site_change *change)
{
    return ROW(TEXT("summary", change->summary), NUMBER("before_bytes", change->held[BEFORE].bytes),
               NUMBER("after_bytes", change->held[AFTER].bytes),
               NUMBER("growth_bytes", change_growth(change).bytes),
               NUMBER("growth_blocks", change_growth(change).blocks),
               STACK("stack", change->stack));
}

static void write_comparison(struct json *json, const struct comparison *comparison, size_t top)
{
    const int64_t *bytes = comparison->bytes;
    json_cells(json, ROW(TEXT("space", comparison->space->name),
                         TEXT("moment", moment_name(comparison->moment)),
                         FLAG("sampled", comparison->is_sampled),
                         FLAG("may_be_stale", comparison->may_be_stale),
                         NUMBER("before_bytes", bytes[BEFORE]), NUMBER("after_bytes", bytes[AFTER]),
                         NUMBER("growth_bytes", bytes[AFTER] - bytes[BEFORE])));
    const struct site_changes *changes = &comparison->changes;
    json_rows(json, "sites", change, changes, !top || change_is_listed(changes, change, top),
              change_row(change));
}

static struct row verdict_row(const struct verdict *verdict)
{
    return ROW(TEXT("space", verdict->budget.space),
               NUMBER("max_growth_bytes", verdict->budget.bytes),
               NUMBER("status", verdict->status));
}

void write_json_comparisons(FILE *out, struct run runs[SIDES],
                            const struct comparisons *comparisons, const struct verdicts *verdicts,
                            const struct filters *filters)
{
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    json_int(&json, "schema", SCHEMA);
    json_objects(&json, "spaces", comparison, &comparisons->all, !comparison_is_empty(comparison),
                 write_comparison(&json, comparison, filters->top));
    json_rows(&json, "budgets", verdict, verdicts, true, verdict_row(verdict));
    write_run(&json, "before", &runs[BEFORE]);
    write_run(&json, "after", &runs[AFTER]);
    json_end_object(&json);
    json_end_line(&json);
}
