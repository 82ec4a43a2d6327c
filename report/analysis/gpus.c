/* Each process gives a curve of steps that bound its level from above and below. An event log gives
 * equal bounds; a timeline gives the highest and lowest level of each stretch. The peak is exact if
 * the sums of the two bounds reach the same height. */
#include "report/analysis/gpus.h"

#include "common/min_heap.h"
#include "report/base/message.h"
#include "report/model/events.h"

#include <sys/param.h>

/* About 200 MiB of steps. Processes past this keep the bounds of their timelines. */
enum { MAX_LOGGED_STEPS = 8 << 20 };

struct step {
    int64_t time_ns, low_bytes, high_bytes;
};

struct curve {
    const struct process *process;
    const struct points *timeline;
    const struct space *space; /* NULL for a footprint, which has no event log */
    int64_t peak_bytes, peak_ns;
    ARRAY(struct step) steps;
    size_t next;
};

NAMED_ARRAY(curves, struct curve);

static void end_curve(struct curve *curve)
{
    const struct process *process = curve->process;
    int64_t time_ns = curve->steps.count ? array_last(&curve->steps).time_ns : 0;
    if (process->ended != ENDED_RUNNING && !process->has_failed)
        array_push(&curve->steps, {MAX(process->last_ns, time_ns) + 1, 0, 0});
}

static void trace_timeline(struct curve *curve)
{
    curve->steps.count = 0;
    array_for_each (point, curve->timeline) {
        array_push(&curve->steps, {point->first_ns, point->low_bytes, point->high_bytes});
        array_push(&curve->steps, {point->last_ns, point->last_bytes, point->last_bytes});
    }
    end_curve(curve);
}

static void trace_event(const struct event *event, void *context)
{
    struct curve *curve = context;
    if (curve->steps.count > MAX_LOGGED_STEPS)
        return;
    int64_t level = curve->steps.count ? array_last(&curve->steps).high_bytes : 0;
    level += event_change(event);
    array_push(&curve->steps, {event->time_ns, level, level});
}

static void trace_log(struct curve *curve)
{
    const struct space *space = curve->space;
    curve->steps.count = 0;
    if (events_replay(space, trace_event, curve) && curve->steps.count <= MAX_LOGGED_STEPS) {
        end_curve(curve);
        return;
    }
    free(curve->steps.items);
    curve->steps = (typeof(curve->steps)){0};
    trace_timeline(curve);
}

static int64_t next_time(const struct curve *curve)
{
    return curve->next < curve->steps.count ? curve->steps.items[curve->next].time_ns : INT64_MAX;
}

static struct joint_peak sum_curves(struct curves *curves)
{
    /* No sum is below one process's own peak. */
    int64_t proven_bytes = 0, proven_ns = UNKNOWN, low_bytes = 0, high_bytes = 0;
    array_for_each (curve, curves) {
        curve->next = 0;
        if (curve->peak_bytes > proven_bytes) {
            proven_bytes = curve->peak_bytes;
            proven_ns = curve->peak_ns;
        }
    }
    int64_t peak_bytes = proven_bytes;
    min_heap_make(curves->items, curves->count, next_time);
    while (curves->count > 1 && next_time(curves->items) != INT64_MAX) {
        struct curve *curve = curves->items;
        const struct step *step = &curve->steps.items[curve->next];
        struct step before = curve->next++ ? step[-1] : (struct step){0};
        low_bytes += step->low_bytes - before.low_bytes;
        high_bytes += step->high_bytes - before.high_bytes;
        peak_bytes = MAX(peak_bytes, high_bytes);
        if (low_bytes > proven_bytes) {
            proven_bytes = low_bytes;
            proven_ns = step->time_ns;
        }
        min_heap_sift(curves->items, curves->count, 0, next_time);
    }
    bool is_exact = proven_bytes == peak_bytes;
    return (struct joint_peak){peak_bytes, is_exact ? proven_ns : UNKNOWN, is_exact};
}

/* Takes over the curves. */
static struct joint_peak find_peak(struct curves *curves)
{
    array_for_each (curve, curves)
        trace_timeline(curve);
    struct joint_peak peak = sum_curves(curves);
    if (!peak.is_exact) {
        size_t steps = 0;
        array_for_each (curve, curves) {
            if (steps < MAX_LOGGED_STEPS && curve->space && events_may_cover(curve->space))
                trace_log(curve);
            steps += curve->steps.count;
        }
        peak = sum_curves(curves);
    }
    array_for_each (curve, curves)
        free(curve->steps.items);
    free(curves->items);
    return peak;
}

struct footprint device_footprint(const struct process *process, const struct device *device)
{
    const struct space *space = process_find_space(process, KIND_DEVICE, device->ordinal, NULL);
    int64_t bytes = MAX(device->footprint_bytes, space ? space_peak(space) : 0);
    bool is_measured = device->footprint_bound_bytes >= bytes;
    array_for_each (context, &process->contexts)
        is_measured &= context->device != device->ordinal || context->bytes != UNKNOWN;
    return (struct footprint){bytes, is_measured ? device->footprint_bound_bytes : UNKNOWN};
}

/* The curves of one GPU's processes. */
struct usage {
    struct curves blocks, footprints;
};

static void add_user(struct gpu *gpu, struct usage *usage, const struct process *process,
                     const struct device *device)
{
    const struct space *space = process_find_space(process, KIND_DEVICE, device->ordinal, NULL);
    if (space && space_peak(space))
        array_push(&usage->blocks, {process, &space->timeline, space, space_peak(space),
                                    .peak_ns = space->marks[MARK_PEAK].time_ns});
    else if (!process_has_context(process, device->ordinal))
        return;
    gpu->users++;
    struct footprint footprint = device_footprint(process, device);
    if (footprint.bound_bytes == UNKNOWN)
        return;
    struct point highest = {0};
    array_for_each (point, &device->footprint)
        highest = point->high_bytes > highest.high_bytes ? *point : highest;
    array_push(&usage->footprints, {process, &device->footprint, NULL, footprint.bytes,
                                    .peak_ns = highest.high_bytes ? highest.high_ns : UNKNOWN});
}

static void find_peaks(struct gpu *gpu, struct usage *usage)
{
    gpu->processes = usage->blocks.count;
    struct joint_peak held = find_peak(&usage->blocks);
    gpu->peak_bytes = held.bytes;
    gpu->peak_time_ns = held.time_ns;
    gpu->peak_is_exact = held.is_exact;
    bool is_measured = usage->footprints.count == gpu->users;
    gpu->used = find_peak(&usage->footprints);
    if (!is_measured)
        gpu->used = (struct joint_peak){UNKNOWN, UNKNOWN, false};
}

struct gpus run_gpus(const struct run *run, bool with_peaks)
{
    struct gpus gpus = {0};
    SCOPED ARRAY(struct usage) usages = {0};
    SCOPED struct table numbers = {0};
    run_for_each_process (process, run) {
        array_for_each (device, &process->devices) {
            if (!device->is_selected)
                continue;
            /* Processes can number one GPU differently; the ordinal is a last resort. */
            uint64_t identity = device->uuid ? (uintptr_t)device->uuid : (uint64_t)device->ordinal;
            size_t number =
                table_index(&numbers, hash_add((uintptr_t)process->host, identity), gpus.count);
            if (number >= gpus.count) {
                array_push(&gpus, {.host = process->host,
                                   .uuid = device->uuid,
                                   .name = device->name,
                                   .ordinal = device->ordinal,
                                   .capacity_bytes = device->capacity_bytes});
                array_push(&usages, {0});
            }
            const struct space *space =
                process_find_space(process, KIND_DEVICE, device->ordinal, NULL);
            gpus.items[number].may_be_stale |= process_may_be_stale(process);
            if (space && process->ended == ENDED_RUNNING)
                gpus.items[number].held_bytes += space->live.bytes;
            if (with_peaks)
                add_user(&gpus.items[number], &usages.items[number], process, device);
        }
    }
    for (size_t i = 0; with_peaks && i < gpus.count; i++) {
        progress_show("finding each GPU's peak", i, gpus.count);
        find_peaks(&gpus.items[i], &usages.items[i]);
    }
    progress_clear();
    return gpus;
}

bool gpus_span_hosts(const struct gpus *gpus)
{
    array_for_each (gpu, gpus)
        if (gpu->host != gpus->items->host)
            return true;
    return false;
}
