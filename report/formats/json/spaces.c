/* Stacks, sites and spaces in JSON. */
#include "report/formats/json/parts.h"

#include "report/analysis/breakdown.h"
#include "report/analysis/category.h"
#include "report/analysis/growth.h"
#include "report/analysis/history.h"
#include "report/base/message.h"
#include "report/formats/sites.h"
#include "report/symbols/symbols.h"

/* Stacks repeat their locations so often that each is rendered once. */
static const char *render_location(struct location *location)
{
    SCOPED char *text = NULL;
    size_t length;
    struct json json = {.out = memory_stream_open(&text, &length)};
    location_for_each_symbol (symbol, location) {
        json_begin_object(&json, NULL);
        json_string(&json, "function", symbol->function);
        json_string(&json, "file", symbol->file);
        json_int(&json, "line", symbol->line ? symbol->line : UNKNOWN);
        json_string(&json, "module", location->module ? location->module->path : NULL);
        if (location->kind == LOCATION_NATIVE)
            json_unsigned(&json, "address", location->address);
        else
            json_null(&json, "address");
        if (symbol + 1 < location->symbols.items + location->symbols.count)
            json_bool(&json, "inlined", true);
        json_end_object(&json);
    }
    memory_stream_close(json.out);
    return arena_copy(&location->run->arena, text, length + 1);
}

void json_stack(struct json *json, const char *key, const struct frame *stack)
{
    json_begin_array(json, key);
    stack_for_each (frame, stack) {
        if (!frame->location->json)
            frame->location->json = render_location(frame->location);
        json_verbatim(json, NULL, frame->location->json);
    }
    json_end_array(json);
}

/* What --at, --since and --scope ask for; `sites` is NULL in each that was not asked or is unknown.
 */
struct asked {
    const struct filters *filters;
    struct reading at, change, in_scope;
};

static void write_site(struct json *json, const struct space *space, size_t id,
                       const struct asked *asked)
{
    static const char *const ends[] = {
        [STACK_WHOLE] = "whole", [STACK_CUT] = "cut", [STACK_AT_DEPTH] = "depth"};
    const struct site *site = &space->sites.items[id];
    json_begin_object(json, NULL);
    json_stack(json, "stack", site->stack);
    json_string(json, "stack_end", site->stack ? ends[site->stack->end] : NULL);
    json_int(json, "allocations", site->allocations);
    json_int(json, "total_bytes", site->total_bytes);
    json_int(json, "bytes_at_peak", site->at_peak.bytes);
    json_int(json, "blocks_at_peak", site->at_peak.blocks);
    json_int(json, "live_bytes", site->live.bytes);
    json_int(json, "live_blocks", site->live.blocks);
    if (asked->at.sites) {
        bool is_known = asked->at.sites[id].bytes || !asked->at.omitted_bytes;
        json_int(json, "bytes_at", is_known ? asked->at.sites[id].bytes : UNKNOWN);
        json_int(json, "blocks_at", is_known ? asked->at.sites[id].blocks : UNKNOWN);
    }
    if (asked->change.sites) {
        json_int(json, "growth_bytes", asked->change.sites[id].bytes);
        json_int(json, "growth_blocks", asked->change.sites[id].blocks);
    }
    if (asked->in_scope.sites) {
        json_int(json, "bytes_in_scope", asked->in_scope.sites[id].bytes);
        json_int(json, "allocations_in_scope", asked->in_scope.sites[id].blocks);
    }
    if (space->kind == KIND_DEVICE) {
        json_string(json, "owner", stack_owner(space->process->run, site->stack));
        json_bool(json, "estimated", site->tag == TAG_ESTIMATED);
    }
    if (space->kind == KIND_POOL)
        json_string(json, "category", site_tag_category(site_category(space, site)));
    json_end_object(json);
}

static void write_history(struct json *json, const struct space *space,
                          const struct listed_sites *sites)
{
    SCOPED int64_t *numbers = listed_numbers(space, sites);
    struct site_history history = space_history(space, 0);
    json_begin_array(json, "history");
    array_for_each (moment, &history.moments) {
        json_begin_object(json, NULL);
        json_int(json, "time_ns", moment->time_ns);
        json_int(json, "until_ns", moment->until_ns);
        json_int(json, "bytes", moment->live_bytes);
        json_int(json, "omitted_bytes", moment->omitted_bytes);
        json_begin_array(json, "changes");
        history_for_each_change (change, &history, moment) {
            if (numbers[change->site] == NOT_LISTED)
                continue;
            bool is_known = change->now.bytes || !moment->omitted_bytes;
            json_begin_array(json, NULL);
            json_int(json, NULL, numbers[change->site]);
            json_int(json, NULL, is_known ? change->now.bytes : UNKNOWN);
            json_int(json, NULL, is_known ? change->now.blocks : UNKNOWN);
            json_end_array(json);
        }
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    site_history_deinit(&history);
}

static void write_sites(struct json *json, const struct space *space, const struct asked *asked)
{
    SCOPED struct reading peak = space_read_mark(space, MARK_PEAK);
    const struct reading *order = asked->change.sites     ? &asked->change
                                  : asked->in_scope.sites ? &asked->in_scope
                                  : asked->at.sites       ? &asked->at
                                                          : &peak;
    SCOPED struct listed_sites sites = list_sites(space, order, asked->filters->top);

    int64_t peak_bytes = space_peak(space), live_bytes = space->live.bytes;
    json_begin_array(json, "sites");
    array_for_each (site, &sites) {
        progress_show("writing sites", site - sites.items, sites.count);
        write_site(json, space, site->id, asked);
        peak_bytes -= space->sites.items[site->id].at_peak.bytes;
        live_bytes -= space->sites.items[site->id].live.bytes;
    }
    json_end_array(json);
    json_begin_object(json, "unlisted");
    json_int(json, "bytes_at_peak", peak_bytes);
    json_int(json, "live_bytes", live_bytes);
    json_end_object(json);
    write_history(json, space, &sites);
}

static void write_pair(struct json *json, int64_t time_ns, int64_t bytes)
{
    json_begin_array(json, NULL);
    json_int(json, NULL, time_ns);
    json_int(json, NULL, bytes);
    json_end_array(json);
}

static void write_timeline(struct json *json, const struct space *space)
{
    json_begin_array(json, "timeline");
    array_for_each (point, &space->timeline) {
        if (point->high_ns != point->last_ns || point->high_bytes != point->last_bytes)
            write_pair(json, point->high_ns, point->high_bytes);
        write_pair(json, point->last_ns, point->last_bytes);
    }
    json_end_array(json);
}

static void write_growing(struct json *json, const struct space *space)
{
    SCOPED struct growths growths = space_growth(space);
    json_begin_array(json, "growing");
    array_for_each (growth, &growths) {
        json_begin_object(json, NULL);
        json_stack(json, "stack", growth->site->stack);
        json_int(json, "since_ns", growth->since_ns);
        json_int(json, "until_ns", growth->until_ns);
        json_int(json, "growth_bytes", growth->bytes);
        json_int(json, "bytes_per_second", growth_per_second(growth));
        json_int(json, "held_bytes", growth->held_bytes);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_categories(struct json *json, const struct space *space, struct moment moment)
{
    SCOPED struct reading reading = space_read(space, moment);
    int64_t bytes[TAG_COUNT];
    if (!reading_by_category(space, &reading, bytes))
        return;
    json_begin_object(json, "categories");
    for (int tag = TAG_PARAMETER; tag <= TAG_OTHER; tag++)
        json_int(json, site_tag_category(tag), bytes[tag]);
    json_end_object(json);
    json_bool(json, "categories_inferred", categories_are_inferred(space));
}

static void write_reading(struct json *json, const char *key, const char *bytes_key,
                          const struct reading *reading)
{
    json_begin_object(json, key);
    json_int(json, "time_ns", reading->time_ns);
    json_int(json, bytes_key, reading->bytes);
    json_int(json, "omitted_bytes", reading->omitted_bytes);
    json_end_object(json);
}

void json_space(struct json *json, const struct space *space, const struct filters *filters)
{
    const struct mark *peak = &space->marks[MARK_PEAK];
    json_begin_object(json, NULL);
    json_string(json, "kind", space_kind_name(space->kind));
    json_int(json, "device", device_or_unknown(space->device));
    json_string(json, "pool", space->pool);
    json_bool(json, "sampled", space->is_sampled);
    json_int(json, "live_bytes", space->live.bytes);
    json_int(json, "live_blocks", space->live.blocks);
    json_int(json, "peak_bytes", peak->held.bytes);
    json_int(json, "peak_blocks", peak->held.blocks);
    json_int(json, "peak_time_ns", peak->is_taken ? peak->time_ns : UNKNOWN);
    json_string(json, "peak_scope", process_scope_path(space->process, peak->scope));
    json_int(json, "total_bytes", space->total_bytes);
    json_int(json, "allocations", space->allocations);
    json_int(json, "frees", space->frees);
    write_timeline(json, space);
    if (space->pool)
        write_categories(json, space, filters->at);
    write_growing(json, space);

    struct asked asked = {.filters = filters};
    if (filters->has_at) {
        asked.at = space_read(space, filters->at);
        write_reading(json, "at", "bytes", &asked.at);
    }
    if (filters->has_since) {
        asked.change = space_read_change(space, filters->since_ns, filters_until(filters));
        write_reading(json, "since", "growth_bytes", &asked.change);
    }
    if (filters->scope) {
        asked.in_scope = filters_read(filters, space);
        json_int(json, "bytes_in_scope", asked.in_scope.bytes);
    }
    write_sites(json, space, &asked);
    free(asked.in_scope.sites);
    free(asked.at.sites);
    free(asked.change.sites);
    json_end_object(json);
}
