/* course.c says whether a level rises, and repetition.c whether that is a leak. This file chooses
 * which sites to sum, and which gains are large enough. */
#include "report/analysis/growth.h"

#include "common/invariant.h"
#include "report/analysis/fold.h"
#include "report/analysis/moment.h"
#include "report/analysis/ooms.h"
#include "report/analysis/repetition.h"
#include "report/analysis/stack_quality.h"
#include "report/analysis/trail.h"

#include <string.h>
#include <sys/param.h>

enum {
    MOST_STRETCHES = 1024,
    LEAST_BYTES = 64 << 10,
    LEAST_SHARED_BYTES = 16 << 20, /* for sites that sum many callers */
    LEAST_SAMPLES = 8,
    DRIFT_SHARE = 32,
};
static void plot(struct search *search, struct group group)
{
    struct holding *held = memset(search->course.held, 0, search->record.count * sizeof *held);
    group_for_each(member, group)
    {
        array_for_each (step, &member->steps) {
            held[step->moment].bytes += step->change.bytes;
            held[step->moment].blocks += step->change.blocks;
        }
    }
    for (size_t i = 1; i < search->record.count; i++)
        held[i] = (struct holding){held[i - 1].bytes + held[i].bytes,
                                   held[i - 1].blocks + held[i].blocks};
}

static int64_t imports_gain(const struct search *search, const struct rise *rise)
{
    int64_t bytes = 0;
    array_for_each (candidate, &search->candidates)
        if (candidate->is_import)
            array_for_each (step, &candidate->steps)
                if (step->moment > rise->bounds[0] && step->moment <= rise->top)
                    bytes += step->change.bytes;
    return bytes;
}

static bool is_large(const struct search *search, struct group group, const struct rise *rise)
{
    const struct space *space = search->record.space;
    const struct course *course = &search->course;
    int64_t allocations = 0, least = LEAST_BYTES;
    group_for_each(member, group) allocations += member->site->allocations;
    /* Such a stack may be an import's, without saying so. */
    if (site_sums_callers(group.first->site))
        least = MAX(LEAST_SHARED_BYTES, imports_gain(search, rise) / 2);
    least = MAX(least, space->is_sampled ? LEAST_SAMPLES * space->process->sample_bytes : 0);
    /* The others may have been there all along, too small to be on record. */
    least += (group.end - group.first - 1) *
             search->record.history.moments.items[rise->bounds[0]].omitted_bytes;
    /* A full cache drifts as its entries are replaced. */
    int64_t top = course->held[rise->top].bytes;
    int64_t floor_gain = course_floor(course, rise, QUARTERS - 1) - course_floor(course, rise, 0);
    return allocations >= LEAST_REPEATS && top - course_level(course, rise->bounds[0]) >= least &&
           floor_gain >= top / DRIFT_SHARE;
}

/* Its bytes are 0 if it did not gain, or only happened to hold something at the group's highest. */
static struct growth member_growth(struct search *search, struct candidate *member,
                                   const struct rise *rise)
{
    const struct course *course = &search->course;
    plot(search, (struct group){member, member + 1});
    struct holding top = course->held[rise->top];
    bool has_risen = top.blocks == member->site->allocations ||
                     course_floor(course, rise, QUARTERS - 1) > course_floor(course, rise, 0);
    int64_t start = MIN(course_level(course, rise->bounds[0]), course_floor(course, rise, 0));
    int64_t reached =
        rise->has_fallen
            ? top.bytes
            : MIN(top.bytes, MAX(member->last.bytes, course_floor(course, rise, QUARTERS - 1)));
    int64_t bytes = has_risen ? MAX(reached - start, 0) : 0;
    return (struct growth){member->site,
                           rise->since_ns,
                           rise->until_ns,
                           bytes,
                           bytes_per_second(bytes, rise->until_ns - rise->since_ns),
                           top.bytes,
                           rise->has_fallen ? top : member->last,
                           rise->has_fallen};
}

/* Where the stack varies so much that no site repeats, the leak's earlier sites gain no more. */
static void add_growths(struct search *search, struct group group, const struct rise *rise)
{
    bool is_varying = true;
    group_for_each(member, group) is_varying &= member->site->allocations < LEAST_REPEATS;
    group_for_each(member, group)
    {
        struct growth growth = member_growth(search, member, rise);
        member->is_settled = growth.bytes || (is_varying && growth.last.bytes);
        if (member->is_settled)
            array_push(&search->growths, growth);
    }
}

static void judge(struct search *search, struct group group, bool needs_one_size)
{
    int64_t last_bytes = 0;
    group_for_each(member, group) last_bytes += member->last.bytes;
    plot(search, group);
    struct rise rise;
    if (course_rises(&search->course, last_bytes, &rise) && is_large(search, group, &rise) &&
        (!needs_one_size || has_one_size(group, search->course.held[rise.top])) &&
        is_repeated(search, group, &rise))
        add_growths(search, group, &rise);
}

ORDER(by_key, struct candidate, RISING(is_settled) ?: RISING(key));

/* A leak's stack may vary, so the sites of a line are first judged together. If their blocks differ
 * in size the line may be a wrapper of malloc, and they must share its caller too. */
static void judge_all(struct search *search)
{
    for (size_t pass = 0; pass < COUNT_OF(search->candidates.items->keys); pass++) {
        array_for_each (candidate, &search->candidates)
            candidate->key = candidate->keys[pass];
        array_sort(&search->candidates, by_key);
        struct candidate *first = search->candidates.items, *end;
        for (size_t left = search->candidates.count; left && !first->is_settled; first = end) {
            for (end = first; left && !end->is_settled && end->key == first->key; left--)
                end++;
            judge(search, (struct group){first, end}, pass == 0);
        }
    }
}

static struct candidate make_candidate(const struct space *space, size_t id, struct holding last)
{
    const struct site *site = &space->sites.items[id];
    SCOPED struct trail trail = stack_trail(space->process->run, site->stack);
    struct candidate candidate = {.site = site,
                                  .last = last,
                                  .keys = {id, id, id},
                                  .statement = stack_statement(site->stack),
                                  .is_import = trail.is_import,
                                  .is_settled = site->is_ignored || trail.is_import};
    uint64_t work = trail.own ? (uintptr_t)symbol_label(*trail.steps.items) : 0;
    for (size_t depth = 1; (trail_line(&trail) || trail.pool) && depth < COUNT_OF(candidate.keys);
         depth++)
        candidate.keys[depth - 1] = hash_add(trail_key(&trail, depth), work + trail.is_short);
    return candidate;
}

static void find_candidates(struct search *search, const struct reading *last)
{
    const struct record *record = &search->record;
    SCOPED struct table places = {0};
    for (size_t moment = 0; moment < record->count; moment++) {
        history_for_each_change (change, &record->history, &record->history.moments.items[moment]) {
            struct candidate *candidate =
                array_keyed(&search->candidates, &places, change->site,
                            make_candidate(record->space, change->site, last->sites[change->site]));
            array_push(&candidate->steps, {moment,
                                           {change->now.bytes - change->before.bytes,
                                            change->now.blocks - change->before.blocks}});
        }
    }
}

ORDER(by_bytes, struct growth, FALLING(bytes) ?: RISING(site));

static struct growths find_growth(const struct space *space, struct moment end)
{
    SCOPED struct reading last = space_read(space, end);
    if (!last.sites)
        return (struct growths){0};
    struct search search = {.record = {space, .end_ns = last.time_ns, end.kind == MOMENT_OOM}};
    struct record *record = &search.record;
    record->history = !is_on_host(space) && is_young(space)
                          ? space_history(space, MOST_STRETCHES)
                          : space_snapshot_history(space, MOST_STRETCHES);
    array_for_each (moment, &record->history.moments)
        record->count += moment->time_ns <= record->end_ns;
    SCOPED struct holding *held = allocate(record->count, sizeof *held);
    search.course = (struct course){record, held};
    if (record->count >= QUARTERS)
        find_candidates(&search, &last);
    judge_all(&search);
    array_for_each (candidate, &search.candidates)
        free(candidate->steps.items);
    free(search.candidates.items);
    site_history_deinit(&record->history);
    array_sort(&search.growths, by_bytes);
    return search.growths;
}

struct growths space_growth_before_oom(const struct space *space)
{
    return find_growth(space, (struct moment){.kind = MOMENT_OOM});
}

struct growths space_growth(const struct space *space)
{
    const struct oom *oom = process_final_oom(space->process);
    bool has_ended_it = oom && oom->mark != NO_MARK && space->process->ended != ENDED_RUNNING;
    return has_ended_it ? space_growth_before_oom(space) : find_growth(space, AT_END);
}

int64_t bytes_per_second(int64_t bytes, int64_t lasted_ns)
{
    INVARIANT(lasted_ns > 0);
    return (int64_t)MIN((double)bytes * 1e9 / (double)lasted_ns, 0x1p62);
}
