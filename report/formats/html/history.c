/* A space over time, for the page: its level, and what each site held at a series of moments.
 *
 * Where the event log is whole, the moments are each point's highest and last instant; otherwise
 * they are the capture's snapshots. A moment lists only the sites that changed since the one
 * before: [step from the previous site's number, change in bytes, change in blocks]... */
#include "report/formats/html/parts.h"

#include "report/model/events.h"

struct site_state {
    struct holding now, written;
    int64_t number; /* in the part; -1 if it is not listed */
    bool is_touched;
};

struct history {
    struct json json;
    const struct space *space;
    struct site_state *sites;
    ARRAY(uint32_t) touched;
    /* For a replay: the instants still wanted, and the state so far. */
    ARRAY(int64_t) wanted_ns;
    size_t next_wanted;
    int64_t changed_ns, bytes;
};

static struct holding *touch(struct history *history, uint32_t id)
{
    struct site_state *site = &history->sites[id];
    if (!site->is_touched && site->number >= 0)
        array_push(&history->touched, id);
    site->is_touched = true;
    return &site->now;
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void write_moment(struct history *history, struct snapshot moment)
{
    struct json *json = &history->json;
    json_begin_object(json, NULL);
    json_int(json, "time_ns", moment.time_ns);
    json_int(json, "lasts_ns", moment.until_ns - moment.time_ns);
    json_int(json, "bytes", moment.live_bytes);
    json_int(json, "omitted_bytes", moment.omitted_bytes);
    json_begin_array(json, "changes");
    array_sort(&history->touched, by_id);
    int64_t last_number = 0;
    array_for_each (id, &history->touched) {
        struct site_state *site = &history->sites[*id];
        site->is_touched = false;
        if (site->now.bytes == site->written.bytes && site->now.blocks == site->written.blocks)
            continue;
        json_int(json, NULL, site->number - last_number);
        json_int(json, NULL, site->now.bytes - site->written.bytes);
        json_int(json, NULL, site->now.blocks - site->written.blocks);
        site->written = site->now;
        last_number = site->number;
    }
    history->touched.count = 0;
    json_end_array(json);
    json_end_object(json);
}

static void write_snapshots(struct history *history, size_t stride)
{
    const struct space *space = history->space;
    for (size_t index = 0; index < space->snapshots.count; index += stride) {
        const struct snapshot *snapshot = &space->snapshots.items[index];
        const struct snapshot_site *entries = space->snapshot_sites.items;
        for (size_t i = snapshot->first; i < snapshot->first + snapshot->count; i++)
            *touch(history, entries[i].site) =
                (struct holding){entries[i].bytes, entries[i].blocks};
        write_moment(history, *snapshot);
        for (size_t i = snapshot->first; i < snapshot->first + snapshot->count; i++)
            *touch(history, entries[i].site) = (struct holding){0};
    }
}

static void write_wanted_moments(const struct event *event, void *context)
{
    struct history *history = context;
    size_t first_wanted = history->next_wanted;
    while (history->next_wanted < history->wanted_ns.count &&
           history->wanted_ns.items[history->next_wanted] < event->time_ns)
        history->next_wanted++;
    if (history->next_wanted > first_wanted && history->changed_ns != UNKNOWN)
        write_moment(history, (struct snapshot){.time_ns = history->changed_ns,
                                                .until_ns = event->time_ns,
                                                .live_bytes = history->bytes});
    event_apply(event, touch(history, event->site - event->space->sites.items));
    history->bytes += event_change(event);
    history->changed_ns = event->time_ns;
}

/* A point is [first_ns, last_ns, high_bytes, last_bytes]. */
static void write_timeline(struct part *part, struct history *history)
{
    struct json *json = &part->json;
    const struct point *points = history->space->timeline.items;
    size_t count = history->space->timeline.count, stride = part_stride(part, count);
    json_begin_array(json, "timeline");
    for (size_t first = 0; first < count; first += stride) {
        const struct point *highest = &points[first], *last = highest;
        for (size_t i = first; i < first + stride && i < count; i++) {
            last = &points[i];
            highest = last->high_bytes > highest->high_bytes ? last : highest;
        }
        json_begin_array(json, NULL);
        json_int(json, NULL, points[first].first_ns);
        json_int(json, NULL, last->last_ns);
        json_int(json, NULL, highest->high_bytes);
        json_int(json, NULL, last->last_bytes);
        json_end_array(json);
        array_push(&history->wanted_ns, highest->high_ns);
        array_push(&history->wanted_ns, last->last_ns);
    }
    json_end_array(json);
}

static void begin_moments(struct history *history, const struct listed_sites *sites, char **text,
                          size_t *length)
{
    for (size_t id = 0; id < history->space->sites.count; id++)
        history->sites[id] = (struct site_state){.number = -1};
    array_for_each (listed, sites)
        history->sites[listed->id].number = listed - sites->items;
    history->touched.count = 0;
    history->json = (struct json){.out = memory_stream_open(text, length)};
    json_begin_array(&history->json, NULL);
}

static void end_moments(struct history *history)
{
    json_end_array(&history->json);
    memory_stream_close(history->json.out);
}

void write_history(struct part *part, const struct space *space, const struct listed_sites *sites)
{
    SCOPED struct site_state *states = allocate(space->sites.count, sizeof *states);
    struct history history = {.space = space, .sites = states, .changed_ns = UNKNOWN};
    write_timeline(part, &history);

    SCOPED char *replayed = NULL, *from_snapshots = NULL;
    size_t length;
    bool is_replayed = events_may_cover(space) && !space->is_sampled;
    if (is_replayed) {
        begin_moments(&history, sites, &replayed, &length);
        is_replayed = events_replay(space, write_wanted_moments, &history);
        end_moments(&history);
    }
    if (!is_replayed) {
        begin_moments(&history, sites, &from_snapshots, &length);
        write_snapshots(&history, part_stride(part, space->snapshots.count));
        end_moments(&history);
    }
    json_verbatim(&part->json, "history", is_replayed ? replayed : from_snapshots);
    free(history.touched.items);
    free(history.wanted_ns.items);
}
