/* A site is still growing if its floor, the least that it holds, rises in each quarter of the run's
 * second half. A warm-up has levelled off by then, and the floor of a busy site does not move. */
#include "report/analysis/growth.h"

#include "common/invariant.h"
#include "report/analysis/stack_quality.h"

#include <sys/param.h>

enum {
    QUARTERS = 4,
    MAX_SNAPSHOTS = 1024,  /* the latest are used */
    MAX_CANDIDATES = 4096, /* sites, from the latest snapshots backwards */
    LEAST_BYTES = 64 << 10,
    LEAST_SHARED_BYTES = 16 << 20, /* for a site that sums many callers */
    LEAST_SAMPLES = 8,
};

struct history {
    const struct space *space;
    const struct snapshot *snapshots;
    size_t count;
};

struct series {
    uint32_t site;
    int64_t bytes[]; /* for each snapshot; -1 where it is left out */
};

/* A site that is left out counts as high as it can be, which can only hide growth. */
static int64_t level(const struct history *history, const struct series *series, size_t index)
{
    return series->bytes[index] >= 0 ? series->bytes[index]
                                     : history->snapshots[index].omitted_bytes;
}

/* The last snapshot that is not after a time, or else the first. */
static size_t snapshot_at(const struct history *history, int64_t time_ns)
{
    size_t index = 0;
    while (index + 1 < history->count && history->snapshots[index + 1].time_ns <= time_ns)
        index++;
    return index;
}

/* Noise can rise four times running, but its floor stays below what it held before: below the mean
 * if the floor is the least of many samples, and below the highest in any case. */
static int64_t earlier_level(const struct history *history, const struct series *series,
                             int64_t before_ns, size_t floor_samples)
{
    int64_t count = (int64_t)snapshot_at(history, before_ns) + 1, highest = 0, mean = 0;
    for (int64_t i = 0; i < count; i++) {
        highest = MAX(highest, level(history, series, i));
        mean += level(history, series, i) / count;
    }
    return floor_samples >= LEAST_SAMPLES ? mean : highest;
}

static bool floor_keeps_rising(const struct history *history, const struct series *series,
                               int64_t since_ns, int64_t until_ns)
{
    int64_t floors[QUARTERS], quarter_ns = (until_ns - since_ns) / QUARTERS;
    for (int quarter = 0; quarter < QUARTERS; quarter++) {
        size_t last = snapshot_at(history, since_ns + (quarter + 1) * quarter_ns);
        floors[quarter] = INT64_MAX;
        for (size_t i = snapshot_at(history, since_ns + quarter * quarter_ns); i <= last; i++)
            floors[quarter] = MIN(floors[quarter], level(history, series, i));
        if (quarter && floors[quarter] <= floors[quarter - 1])
            return false;
    }
    bool is_levelling = (floors[QUARTERS - 1] - floors[QUARTERS - 2]) * 8 < floors[1] - floors[0];
    size_t samples = snapshot_at(history, until_ns) - snapshot_at(history, until_ns - quarter_ns);
    return !is_levelling &&
           floors[QUARTERS - 1] > earlier_level(history, series, since_ns, samples);
}

static bool measure(const struct history *history, const struct series *series,
                    struct growth *growth)
{
    const struct process *process = history->space->process;
    size_t first = 0, highest = 0;
    while (series->bytes[first] < 0)
        first++;
    for (size_t i = first; i < history->count; i++)
        highest = series->bytes[i] >= series->bytes[highest] ? i : highest;

    /* A program may free its leak as it shuts down, so the last sixth of the run may be a fall. */
    int64_t run_ns = process->last_ns - process->start_ns;
    bool has_fallen = growth->site->live.bytes < series->bytes[highest] / 10 * 9;
    int64_t until_ns = has_fallen ? history->snapshots[highest].until_ns : process->last_ns;
    if (has_fallen &&
        process->last_ns - until_ns > (process->ended == ENDED_RUNNING ? 0 : run_ns / 6))
        return false;
    int64_t since_ns = MAX(history->snapshots[first].time_ns, until_ns - run_ns / 2);
    if (until_ns - since_ns < run_ns / 10 ||
        !floor_keeps_rising(history, series, since_ns, until_ns))
        return false;

    size_t start = snapshot_at(history, since_ns);
    growth->since_ns = MIN(since_ns, history->snapshots[start].until_ns);
    growth->until_ns = history->snapshots[highest].time_ns;
    growth->held_bytes = series->bytes[highest];
    growth->bytes = growth->held_bytes - level(history, series, start);
    int64_t noise_bytes = history->space->is_sampled ? LEAST_SAMPLES * process->sample_bytes : 0;
    int64_t least_bytes = site_sums_callers(growth->site) ? LEAST_SHARED_BYTES : LEAST_BYTES;
    if (growth->bytes < MAX(least_bytes, noise_bytes) || growth->until_ns <= growth->since_ns)
        return false;
    growth->per_second = bytes_per_second(growth->bytes, growth->until_ns - growth->since_ns);
    return true;
}

ORDER(by_bytes, struct growth, FALLING(bytes));

struct growths space_growth(const struct space *space)
{
    struct growths growths = {0};
    if (space->snapshots.count < QUARTERS)
        return growths;
    size_t count = MIN(space->snapshots.count, MAX_SNAPSHOTS);
    struct history history = {space, space->snapshots.items + space->snapshots.count - count,
                              count};
    SCOPED ARRAY(struct series *) candidates = { 0 };
    SCOPED struct table by_site = {0};
    for (size_t index = count; index--;) {
        const struct snapshot *snapshot = &history.snapshots[index];
        for (size_t i = snapshot->first; i < snapshot->first + snapshot->count; i++) {
            const struct snapshot_site *entry = &space->snapshot_sites.items[i];
            void **place = table_place_of(&by_site, entry->site);
            struct series *series = *place;
            if (!series && candidates.count < MAX_CANDIDATES) {
                series = *place = allocate(1, sizeof *series + count * sizeof *series->bytes);
                series->site = entry->site;
                for (size_t other = 0; other < count; other++)
                    series->bytes[other] = -1;
                array_push(&candidates, series);
            }
            if (series)
                series->bytes[index] = entry->bytes;
        }
    }
    array_for_each (series, &candidates) {
        struct growth growth = {.site = &space->sites.items[(*series)->site]};
        if (!growth.site->is_ignored && measure(&history, *series, &growth))
            array_push(&growths, growth);
        free(*series);
    }
    array_sort(&growths, by_bytes);
    return growths;
}

int64_t bytes_per_second(int64_t bytes, int64_t lasted_ns)
{
    INVARIANT(lasted_ns > 0);
    return (int64_t)MIN((double)bytes * 1e9 / (double)lasted_ns, 0x1p62);
}
