#include "report/analysis/leader.h"

#include <string.h>
#include <sys/param.h>

/* A process that never used a GPU is a helper below this share of the largest host peak. */
enum { HELPER_RATIO = 10 };

int64_t process_peak(const struct process *process, enum space_kind kind)
{
    int64_t peak = 0;
    array_for_each (space, &process->spaces)
        if (space->kind == kind && space->is_selected)
            peak = MAX(peak, space_peak(space));
    return peak;
}

int64_t process_gpu_peak(const struct process *process)
{
    int64_t peak = 0;
    array_for_each (space, &process->spaces)
        if (space_is_gpu(space) && space->is_selected)
            peak = MAX(peak, space_peak(space));
    return peak;
}

static int64_t host_peak(const struct process *process)
{
    return process_peak(process, KIND_HOST) + process_peak(process, KIND_MMAP) +
           process_peak(process, KIND_PINNED);
}

bool process_has_failed(const struct process *process)
{
    return process_fatal_oom(process) || process->ended == ENDED_KILLED || process->exit_status > 0;
}

static bool used_gpu(const struct process *process)
{
    return process_gpu_peak(process) || process->contexts.count || process->ooms.count ||
           process->errors.count;
}

static int by_size(const void *a, const void *b)
{
    const struct process *x = *(const struct process *const *)a;
    const struct process *y = *(const struct process *const *)b;
    int order = COMPARE(process_gpu_peak(y), process_gpu_peak(x));
    order = order ? order : COMPARE(used_gpu(y), used_gpu(x));
    order = order ? order : COMPARE(host_peak(y), host_peak(x));
    return order ? order : COMPARE(x->start_ns, y->start_ns);
}

/* An out-of-memory that ended its process comes first, as the others often die of it sooner than
 * that process does. One that the program survived comes after every other failure. */
static bool fails_before(const struct process *a, const struct process *b)
{
    const struct process *both[] = {a, b};
    int64_t classes[2], times[2];
    for (int i = 0; i < 2; i++) {
        const struct oom *oom = process_fatal_oom(both[i]);
        bool has_died = both[i]->ended == ENDED_KILLED || both[i]->exit_status > 0;
        classes[i] = has_died ? !oom : 2;
        times[i] = oom ? oom->time_ns : both[i]->last_ns;
    }
    return classes[0] != classes[1] ? classes[0] < classes[1] : times[0] < times[1];
}

struct standing run_standing(const struct run *run)
{
    struct standing standing = {0};
    int64_t largest_host = 0;
    run_for_each_process (process, run) {
        standing.by_gpu |= used_gpu(process);
        largest_host = MAX(largest_host, host_peak(process));
    }
    run_for_each_process (process, run) {
        bool is_large =
            largest_host ? host_peak(process) >= largest_host / HELPER_RATIO : !standing.by_gpu;
        /* A wrapper that only passed on to the next image is no match for that image. */
        if (process->ended == ENDED_EXEC)
            is_large = largest_host && host_peak(process) == largest_host;
        if (used_gpu(process) || is_large)
            array_push(&standing.major, process);
    }
    if (!standing.major.count)
        array_push(&standing.major, array_last(&run->processes));
    array_sort(&standing.major, by_size);

    const struct process **first = NULL;
    array_for_each (place, &standing.major)
        if (process_has_failed(*place) && (used_gpu(*place) || !standing.by_gpu) &&
            (!first || fails_before(*place, *first)))
            first = place;
    if (first) {
        const struct process *leader = *first;
        for (; first > standing.major.items; first--)
            first[0] = first[-1];
        *first = leader;
    }
    return standing;
}

struct rank_peak {
    int64_t rank, bytes;
};

ORDER(by_bytes, struct rank_peak, RISING(bytes) ?: FALLING(rank));

struct rank_spread run_rank_spread(const struct run *run)
{
    bool is_of_gpu = false;
    run_for_each_process (process, run)
        is_of_gpu |= process->rank != UNKNOWN && process_gpu_peak(process);
    SCOPED ARRAY(struct rank_peak) peaks = {0};
    SCOPED struct table numbers = {0};
    run_for_each_process (process, run) {
        if (process->rank == UNKNOWN || (!is_of_gpu && process->host_mode == HOST_OFF))
            continue;
        struct rank_peak *peak = array_keyed(&peaks, &numbers, process->rank, {process->rank, 0});
        peak->bytes = MAX(peak->bytes,
                          is_of_gpu ? process_gpu_peak(process) : process_peak(process, KIND_HOST));
    }
    if (!peaks.count)
        return (struct rank_spread){0};
    array_sort(&peaks, by_bytes);
    int64_t lower = peaks.items[(peaks.count - 1) / 2].bytes;
    return (struct rank_spread){
        .ranks = (int64_t)peaks.count,
        .is_of_gpu = is_of_gpu,
        .minimum_bytes = peaks.items[0].bytes,
        .median_bytes = lower + (peaks.items[peaks.count / 2].bytes - lower) / 2,
        .maximum_bytes = array_last(&peaks).bytes,
        .largest_rank = array_last(&peaks).rank,
    };
}
