/* Spaces and their sites in JSON. */
#include "report/formats/json/parts.h"

#include "report/analysis/category.h"
#include "report/analysis/history.h"
#include "report/base/message.h"

static void write_moment(struct json *json, const struct site_history *history,
                         const struct snapshot *moment, const int64_t *numbers)
{
    json_int(json, "time_ns", moment->time_ns);
    json_int(json, "until_ns", moment->until_ns);
    json_int(json, "bytes", moment->live_bytes);
    json_int(json, "omitted_bytes", moment->omitted_bytes);
    json_begin_array(json, "changes");
    history_for_each_change (change, history, moment) {
        struct holding now = holding_if_known(change->now, moment->omitted_bytes);
        if (numbers[change->site] != NOT_LISTED)
            json_ints(json, NULL, numbers[change->site], now.bytes, now.blocks);
    }
    json_end_array(json);
}

static void write_sites(struct json *json, const struct space *space,
                        const struct site_readings *readings)
{
    const struct listed_sites *sites = &readings->listed;
    int64_t peak_bytes = space_peak(space), live_bytes = space->live.bytes;
    json_begin_array(json, "sites");
    array_for_each (site, sites) {
        progress_show("writing sites", site - sites->items, sites->count);
        json_row(json, NULL, site_row(space, site->id, readings));
        peak_bytes -= space->sites.items[site->id].at_peak.bytes;
        live_bytes -= space->sites.items[site->id].live.bytes;
    }
    json_end_array(json);
    json_row(json, "unlisted",
             ROW(NUMBER("bytes_at_peak", peak_bytes), NUMBER("live_bytes", live_bytes)));
    SCOPED int64_t *numbers = listed_numbers(space, sites);
    struct site_history history = space_history(space, 0);
    json_objects(json, "history", moment, &history.moments, true,
                 write_moment(json, &history, moment, numbers));
    site_history_deinit(&history);
}

static void write_timeline(struct json *json, const struct space *space)
{
    json_begin_array(json, "timeline");
    array_for_each (point, &space->timeline) {
        if (point->high_ns != point->last_ns || point->high_bytes != point->last_bytes)
            json_ints(json, NULL, point->high_ns, point->high_bytes);
        json_ints(json, NULL, point->last_ns, point->last_bytes);
    }
    json_end_array(json);
}

static void write_categories(struct json *json, const struct space *space, struct moment moment)
{
    SCOPED struct reading reading = space_read(space, moment);
    struct categories categories = reading_categories(space, &reading);
    if (!categories.are_known)
        return;
    json_begin_object(json, "categories");
    for (int i = 0; i < CATEGORY_COUNT; i++)
        json_int(json, site_tag_category(categories_in_order[i]),
                 categories.bytes[categories_in_order[i]]);
    json_end_object(json);
    json_bool(json, "categories_inferred", space_has_tensors(space));
    json_begin_array(json, "inferred_categories");
    for (int i = 0; i < CATEGORY_COUNT; i++)
        if (categories.inferred >> categories_in_order[i] & 1)
            json_string(json, NULL, site_tag_category(categories_in_order[i]));
    json_end_array(json);
}

ORDER(by_bytes, struct tensor, FALLING(held.bytes) ?: RISING(site) ?: strcmp(x->layer ?: "", y->layer ?: ""));

static void write_tensors(struct json *json, const struct space *space, struct moment moment,
                          const struct listed_sites *sites)
{
    SCOPED struct reading reading = space_read(space, moment);
    SCOPED int64_t *numbers = listed_numbers(space, sites);
    SCOPED ARRAY(struct tensor) rows = {0};
    for (size_t i = 0; reading.tensors && i < reading.tensors->rows.count; i++)
        array_push(&rows, reading.tensors->rows.items[i]);
    array_sort(&rows, by_bytes);
    json_rows(json, "tensors", row, &rows, !space->sites.items[row->site].is_ignored,
              tensor_row(space, row, numbers[row->site]));
    json_int(json, "tensors_time_ns", reading.tensors ? reading.tensors->time_ns : UNKNOWN);
}

static void write_shares(struct json *json, const char *key, const struct space *space,
                         struct moment moment)
{
    SCOPED struct breakdown breakdown = space_breakdown(space, moment);
    json_rows(json, key, share, &breakdown.shares, true, share_row(share));
}

static struct row reading_row(const struct reading *reading, const char *bytes_key)
{
    return ROW(NUMBER("time_ns", reading->time_ns), NUMBER(bytes_key, reading->bytes),
               NUMBER("omitted_bytes", reading->omitted_bytes));
}

void json_space(struct json *json, const struct space *space, const struct filters *filters)
{
    json_cells(json, space_name_row(space));
    json_cells(json, space_row(space));
    write_timeline(json, space);
    if (space->pool)
        write_categories(json, space, filters->at);
    if (space->kind == KIND_PINNED || space->kind == KIND_MANAGED) {
        write_shares(json, "breakdown", space, filters->at);
        write_shares(json, "breakdown_at_end", space, AT_END);
    }
    SCOPED struct growths growths = space_growth(space);
    json_rows(json, "growing", growth, &growths, growth->bytes, growth_row(growth));

    struct site_readings readings = site_readings_take(space, filters);
    if (filters->has_at)
        json_row(json, "at", reading_row(&readings.at, "bytes"));
    if (filters->has_since)
        json_row(json, "since", reading_row(&readings.change, "growth_bytes"));
    if (filters->scope)
        json_int(json, "bytes_in_scope", readings.in_scope.bytes);
    if (space_has_tensors(space))
        write_tensors(json, space, filters->at, &readings.listed);
    write_sites(json, space, &readings);
    site_readings_deinit(&readings);
}
