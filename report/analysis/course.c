/* A course rises if its floor, the least that it holds, rises in each quarter of the run's second
 * half. A warm-up has levelled off by then, and the floor of a busy site does not move. The run is
 * measured by the clock, and else by the moments at which the program allocated: a short loop after
 * a long start-up is most of those. */
#include "report/analysis/course.h"

#include <sys/param.h>

enum { LEAST_SAMPLES = 8, LEVELLING_RATIO = 8 };
#define LONG_LIFE_NS INT64_C(250000000)
/* What a program may take to exit after its last work: a third of its run, within these bounds. */
#define LEAST_EXIT_NS INT64_C(20000000)
#define MOST_EXIT_NS INT64_C(2000000000)

static const struct snapshot *moment_of(const struct course *course, size_t moment)
{
    return &course->record->history.moments.items[moment];
}

/* The last moment that is not after a time, or else the first. */
static size_t moment_at(const struct course *course, int64_t time_ns)
{
    size_t index = 0;
    while (index + 1 < course->record->count && moment_of(course, index + 1)->time_ns <= time_ns)
        index++;
    return index;
}

/* Among many samples the lowest is left out, as it may lie inside a realloc. */
int64_t course_floor(const struct course *course, const struct rise *rise, int quarter)
{
    int64_t least = INT64_MAX, next = INT64_MAX;
    for (size_t i = rise->bounds[quarter]; i <= rise->bounds[quarter + 1]; i++) {
        next = MIN(next, MAX(least, course_level(course, i)));
        least = MIN(least, course_level(course, i));
    }
    return rise->bounds[quarter + 1] - rise->bounds[quarter] >= LEAST_SAMPLES ? next : least;
}

/* Noise can rise four times running, but its floor stays below what it held before: below the mean
 * if the floor is the least of many samples, and below the highest in any case. */
static int64_t earlier_level(const struct course *course, const struct rise *rise)
{
    int64_t count = (int64_t)rise->bounds[0] + 1, highest = 0, mean = 0;
    for (int64_t i = 0; i < count; i++) {
        highest = MAX(highest, course_level(course, i));
        mean += course_level(course, i) / count;
    }
    return rise->bounds[QUARTERS] - rise->bounds[QUARTERS - 1] >= LEAST_SAMPLES ? mean : highest;
}

static bool floor_keeps_rising(const struct course *course, const struct rise *rise)
{
    int64_t floors[QUARTERS];
    for (int quarter = 0; quarter < QUARTERS; quarter++) {
        floors[quarter] = course_floor(course, rise, quarter);
        if (quarter && floors[quarter] <= floors[quarter - 1])
            return false;
    }
    int64_t last_step = floors[QUARTERS - 1] - floors[QUARTERS - 2];
    return last_step * LEVELLING_RATIO >= floors[1] - floors[0] &&
           floors[QUARTERS - 1] > earlier_level(course, rise);
}

static int64_t run_ns(const struct record *record)
{
    return record->end_ns - record->space->process->start_ns;
}

static bool has_exited(const struct record *record)
{
    return !record->is_cut && record->space->process->ended != ENDED_RUNNING;
}

static bool rises_by_the_clock(const struct course *course, size_t first, struct rise *rise)
{
    const struct record *record = course->record;
    int64_t until_ns = rise->has_fallen ? moment_of(course, rise->top)->until_ns : record->end_ns;
    if (record->end_ns - until_ns > (has_exited(record) ? run_ns(record) / 6 : 0))
        return false;
    int64_t since_ns = MAX(moment_of(course, first)->time_ns, until_ns - run_ns(record) / 2);
    for (int i = 0; i <= QUARTERS; i++)
        rise->bounds[i] = moment_at(course, since_ns + i * ((until_ns - since_ns) / QUARTERS));
    rise->since_ns = MIN(since_ns, moment_of(course, rise->bounds[0])->until_ns);
    return until_ns - since_ns >= run_ns(record) / 10 && floor_keeps_rising(course, rise);
}

static size_t moments_that_allocate(const struct record *record, size_t after)
{
    size_t count = 0;
    for (size_t i = after + 1; i < record->count; i++) {
        bool allocates = false;
        history_for_each_change (change, &record->history, &record->history.moments.items[i])
            allocates |= change->now.bytes > change->before.bytes;
        count += allocates;
    }
    return count;
}

static bool rises_by_activity(const struct course *course, size_t first, struct rise *rise)
{
    const struct record *record = course->record;
    size_t reached = first;
    while (course->held[reached].bytes < course->held[rise->top].bytes)
        reached++;
    size_t start = MAX(first, reached / 2), length = reached - start;
    for (int i = 0; i <= QUARTERS; i++)
        rise->bounds[i] = start + i * length / QUARTERS;
    rise->since_ns = moment_of(course, start)->time_ns;
    int64_t reached_ns = moment_of(course, reached)->time_ns;
    int64_t life_ns = reached_ns - moment_of(course, first)->time_ns;
    bool is_for_the_clock = life_ns >= MAX(run_ns(record) / 2, LONG_LIFE_NS);
    int64_t exit_ns = MAX(MIN(run_ns(record) / 3, MOST_EXIT_NS), LEAST_EXIT_NS);
    int64_t pause_ns = MAX((reached_ns - rise->since_ns) / QUARTERS,
                           record->space->process->ended == ENDED_RUNNING ? 0 : exit_ns);
    return !is_for_the_clock && (has_exited(record) || !rise->has_fallen) &&
           length >= record->count / 10 && record->end_ns - reached_ns <= pause_ns &&
           floor_keeps_rising(course, rise) &&
           moments_that_allocate(record, reached) <= length / QUARTERS;
}

bool course_rises(const struct course *course, int64_t last_bytes, struct rise *rise)
{
    size_t first = 0, count = course->record->count, top = 0;
    while (first < count && !course->held[first].bytes)
        first++;
    if (first == count)
        return false;
    for (size_t i = first; i < count; i++)
        top = course->held[i].bytes >= course->held[top].bytes ? i : top;
    /* A block that is replaced by a larger one is briefly held twice. */
    int64_t kept = course->held[top].bytes / 10 * (course->held[top].blocks == 2 ? 4 : 9);
    *rise = (struct rise){
        .top = top, .until_ns = moment_of(course, top)->time_ns, .has_fallen = last_bytes < kept};
    return (rises_by_the_clock(course, first, rise) || rises_by_activity(course, first, rise)) &&
           rise->until_ns > rise->since_ns;
}
