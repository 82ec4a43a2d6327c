#include "report/view/standing.h"

#include "common/invariant.h"
#include "report/analysis/growth.h"
#include "report/model/family.h"

#include <inttypes.h>
#include <sys/param.h>

/* A process that never used a GPU is a helper below this share of the largest host peak. */
enum { HELPER_RATIO = 10 };
enum { HELPERS_NAMED = 4 };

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
        if (space_is_gpu(space) && space->is_selected && !space->is_unmapped)
            peak = MAX(peak, space_peak(space));
    return peak;
}

static int64_t allocated_peak(const struct process *process)
{
    return process_peak(process, KIND_HOST) + process_peak(process, KIND_MMAP) +
           process_peak(process, KIND_PINNED) + process_peak(process, KIND_SHARED);
}

/* What was touched counts, where it is known and large: a worker's copies, but not a buffer that
 * was never used. */
static int64_t host_peak(const struct process *process)
{
    enum { LARGE_BYTES = 16 << 20 };
    int64_t own_bytes = account_own_bytes(&process->resident.peak);
    bool is_narrowed = process->run->filters->spaces.count;
    return own_bytes >= LARGE_BYTES && !is_narrowed ? own_bytes : allocated_peak(process);
}

bool process_has_failed(const struct process *process)
{
    return (process_fatal_oom(process) && !process->is_kernel) || process_has_died(process);
}

const struct oom *process_deadly_oom(const struct process *process)
{
    const struct oom *oom = process->is_kernel ? NULL : process_fatal_oom(process);
    for (; oom && process; process = process->parent) {
        if (process_has_died(process_last_image(process)))
            return oom;
    }
    return NULL;
}

static bool is_growing(const struct process *process)
{
    array_for_each (space, &process->spaces) {
        SCOPED struct growths growths =
            space->is_selected ? space_growth(space) : (struct growths){0};
        if (growths.count)
            return true;
    }
    return false;
}

struct phrase process_outcome(const struct process *process)
{
    struct phrase phrase = phrase_of("%s", ended_name(process->ended));
    if (process_was_dismissed(process))
        phrase = phrase_of("dismissed");
    else if (process->signal > 0)
        phrase = phrase_of("signal %" PRId64, process->signal);
    else if (process->ended == ENDED_EXIT && process->exit_status != UNKNOWN)
        phrase_add(&phrase, " %" PRId64, process->exit_status);
    if (process_fatal_oom(process) || process->resident.kill == KILL_FOR_MEMORY)
        phrase_list(&phrase, "out of memory");
    if (process->errors.count)
        phrase_list(&phrase, "errors");
    if (is_growing(process))
        phrase_list(&phrase, "growing");
    if (process_may_be_stale(process))
        phrase_list(&phrase, POSSIBLY_STALE);
    return phrase;
}

static bool used_gpu(const struct process *process)
{
    return process_gpu_peak(process) || process->contexts.count || process->ooms.count ||
           process->errors.count;
}

ORDER(by_size, const struct process *, COMPARE(process_gpu_peak(*y), process_gpu_peak(*x)) ?: COMPARE(used_gpu(*y), used_gpu(*x)) ?: COMPARE(host_peak(*y), host_peak(*x)) ?: COMPARE((*x)->start_ns, (*y)->start_ns));

/* An out-of-memory that ended its process comes first, as the others often die of it sooner than
 * that process does. A process that an ancestor ended comes after those that died by themselves,
 * and an out-of-memory that the program survived comes last. */
static bool fails_before(const struct process *a, const struct process *b)
{
    const struct process *both[] = {a, b};
    int64_t classes[2], times[2];
    for (int i = 0; i < 2; i++) {
        const struct oom *oom = process_fatal_oom(both[i]);
        classes[i] = !process_has_died(both[i])                         ? 3
                     : oom || both[i]->resident.kill == KILL_FOR_MEMORY ? 0
                     : both[i]->sender                                  ? 2
                                                                        : 1;
        times[i] = oom ? oom->time_ns : both[i]->last_ns;
    }
    return classes[0] != classes[1] ? classes[0] < classes[1] : times[0] < times[1];
}

static const struct process *sole_root(const struct run *run)
{
    const struct process *root = NULL;
    run_for_each_process (process, run) {
        bool is_same = root && root->pid == process->pid && root->host == process->host;
        if (root && process->is_root && !is_same)
            return NULL;
        root = process->is_root || is_same ? process : root;
    }
    return root;
}

bool standing_is_major(const struct standing *standing, const struct process *process)
{
    int64_t largest = standing->largest_host_bytes;
    bool is_large = largest ? host_peak(process) >= largest / HELPER_RATIO : !standing->by_gpu;
    /* A wrapper that only passed on to the next image is no match for that image. */
    if (process->ended == ENDED_EXEC)
        is_large = largest && host_peak(process) == largest;
    return used_gpu(process) || is_large || process->resident.kill == KILL_FOR_MEMORY ||
           (standing->major.count && process == *standing->major.items);
}

struct standing run_standing(const struct run *run)
{
    INVARIANT(run->processes.count);
    struct standing standing = {0};
    run_for_each_process (process, run) {
        standing.by_gpu |= used_gpu(process);
        standing.largest_host_bytes = MAX(standing.largest_host_bytes, host_peak(process));
    }
    run_for_each_process (process, run)
        if (standing_is_major(&standing, process))
            array_push(&standing.major, process);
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
    standing.head = sole_root(run) ?: standing.major.items[0];
    return standing;
}

struct helpers run_helpers(struct run *run, const struct standing *standing)
{
    struct helpers helpers = {0};
    SCOPED struct table seen = {0};
    int named = 0;
    run_for_each_process (process, run) {
        if (standing_is_major(standing, process))
            continue;
        helpers.count++;
        helpers.host_peak_bytes = MAX(helpers.host_peak_bytes, process_peak(process, KIND_HOST));
        const char *name = process->command.count ? path_name(*process->command.items) : "?";
        if (table_add(&seen, (uintptr_t)intern(&run->strings, name)) && named++ <= HELPERS_NAMED)
            phrase_add(&helpers.names, "%s%s", named > 1 ? ", " : "",
                       named > HELPERS_NAMED ? "..." : phrase_fit(name, 16, false).text);
    }
    INVARIANT(helpers.count + standing->major.count == run->processes.count);
    return helpers;
}

ORDER(by_sharing, struct gpu, COMPARE(y->users > 1, x->users > 1) ?: FALLING(used.bytes) ?: FALLING(peak_bytes));

struct gpus run_shared_gpus(const struct run *run, bool *spans_hosts)
{
    struct gpus gpus = run_gpus(run, true);
    *spans_hosts = gpus_span_hosts(&gpus);
    array_sort(&gpus, by_sharing);
    while (gpus.count && array_last(&gpus).users < 2)
        gpus.count--;
    return gpus;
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
    SCOPED struct table stale = {0};
    int64_t stale_ranks = 0;
    run_for_each_process (process, run) {
        if (process->rank == UNKNOWN || (!is_of_gpu && process->host_mode == HOST_OFF))
            continue;
        struct rank_peak *peak = array_keyed(&peaks, &numbers, process->rank, {process->rank, 0});
        /* Not for the workers that a rank forked, which hold none of its GPU memory. */
        bool counts = !is_of_gpu || used_gpu(process) || !process->is_fork;
        if (counts && process_may_be_stale(process))
            stale_ranks += table_add(&stale, process->rank);
        peak->bytes = MAX(peak->bytes,
                          is_of_gpu ? process_gpu_peak(process) : process_peak(process, KIND_HOST));
    }
    if (!peaks.count)
        return (struct rank_spread){0};
    array_sort(&peaks, by_bytes);
    int64_t lower = peaks.items[(peaks.count - 1) / 2].bytes;
    return (struct rank_spread){
        .ranks = (int64_t)peaks.count,
        .stale_ranks = stale_ranks,
        .is_of_gpu = is_of_gpu,
        .minimum_bytes = peaks.items[0].bytes,
        .median_bytes = lower + (peaks.items[peaks.count / 2].bytes - lower) / 2,
        .maximum_bytes = array_last(&peaks).bytes,
        .largest_rank = array_last(&peaks).rank,
    };
}
