/* A space over time, for the page: its level, and what each site held at a series of moments. */
#include "report/formats/html/parts.h"

#include "report/analysis/history.h"

/* A point is [first_ns, last_ns, high_bytes, last_bytes]. */
static void write_timeline(struct part *part, const struct space *space)
{
    struct json *json = &part->json;
    SCOPED struct timeline timeline = space_timeline(space, part->detail);
    json_begin_array(json, "timeline");
    array_for_each (point, &timeline)
        json_ints(json, NULL, point->first_ns, point->last_ns, point->high_bytes,
                  point->last_bytes);
    json_end_array(json);
}

/* The changes are differences, which compress well: [step from the previous site's number, change
 * in bytes, change in blocks]... */
static void write_moment(struct json *json, const struct site_history *history,
                         const struct snapshot *moment, const int64_t *numbers)
{
    json_int(json, "time_ns", moment->time_ns);
    json_int(json, "lasts_ns", moment->until_ns - moment->time_ns);
    json_int(json, "bytes", moment->live_bytes);
    json_int(json, "omitted_bytes", moment->omitted_bytes);
    int64_t last_number = 0;
    json_begin_array(json, "changes");
    history_for_each_change (change, history, moment) {
        if (numbers[change->site] == NOT_LISTED)
            continue;
        json_int(json, NULL, numbers[change->site] - last_number);
        json_int(json, NULL, change->now.bytes - change->before.bytes);
        json_int(json, NULL, change->now.blocks - change->before.blocks);
        last_number = numbers[change->site];
    }
    json_end_array(json);
}

void write_history(struct part *part, const struct space *space, const struct listed_sites *sites)
{
    struct json *json = &part->json;
    write_timeline(part, space);
    SCOPED int64_t *numbers = listed_numbers(space, sites);
    struct site_history history = space_history(space, part->detail);
    json_objects(json, "history", moment, &history.moments, true,
                 write_moment(json, &history, moment, numbers));
    site_history_deinit(&history);
}
