#include "report/model/load.h"

#include "report/base/message.h"
#include "report/base/words.h"
#include "report/model/capture.h"
#include "report/model/cells.h"
#include "report/model/family.h"
#include "report/model/kills.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { MAX_RUNS_NAMED = 5 };

static void add_capture(struct run *run, const char *path)
{
    struct process *process = arena_allocate(&run->arena, sizeof *process);
    process->run = run;
    process->path = intern(&run->strings, path);
    if (capture_identify(process))
        array_push(&run->processes, process);
    else
        process_deinit(process);
}

static int is_capture(const struct dirent *entry)
{
    return ends_with(entry->d_name, CAPTURE_SUFFIX);
}

static int has_default_name(const struct dirent *entry)
{
    return starts_with(entry->d_name, "gpumemtrace.") &&
           (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN);
}

/* The usual mistake is to name the directory in which the program ran. */
static void warn_of_no_captures(struct run *run, const char *path)
{
    SCOPED struct dirent **entries = NULL;
    int count = scandir(path, &entries, has_default_name, versionsort);
    if (count > 0)
        run_warn(run, "%s holds no captures; name a run directory inside it, such as %s", path,
                 entries[count - 1]->d_name);
    else
        run_warn(run, "%s holds no captures (*" CAPTURE_SUFFIX "); is it a run directory?", path);
    for (int i = 0; i < count; i++)
        free(entries[i]);
}

static bool find_captures(struct run *run, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode)) {
        SCOPED char *copy = string_printf("%s", path);
        run->directory = intern(&run->strings, dirname(copy));
        add_capture(run, path);
        return run->processes.count;
    }
    run->directory = intern(&run->strings, path);
    SCOPED struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_capture, alphasort);
    if (count < 0) {
        run_warn(run, "cannot open the run %s: %s", path, strerror(errno));
        return false;
    }
    for (int i = 0; i < count; i++) {
        progress_show("finding captures", i, count);
        SCOPED char *capture =
            string_printf("%s%s%s", path, ends_with(path, "/") ? "" : "/", entries[i]->d_name);
        add_capture(run, capture);
        free(entries[i]);
    }
    if (!count)
        warn_of_no_captures(run, path);
    else if (!run->processes.count)
        run_warn(run, "%s holds no readable capture", path);
    return run->processes.count;
}

static void keep_processes(struct run *run, bool (*keeps)(struct process *, const void *),
                           const void *context)
{
    size_t kept = 0, seen = 0;
    run_for_each_process (process, run) {
        progress_show("reading captures", seen++, run->processes.count);
        if (keeps(process, context))
            run->processes.items[kept++] = process;
        else
            process_deinit(process);
    }
    run->processes.count = kept;
}

static bool is_of_run(struct process *process, const void *run_id)
{
    return process->run_id == run_id;
}

ORDER(by_start, struct process *,
      COMPARE((*x)->start_ns, (*y)->start_ns) ?: strcmp((*x)->path, (*y)->path));

/* The latest run is the one that began last. */
static bool choose_run(struct run *run, const char *wanted)
{
    run_for_each_process (process, run)
        process->start_ns = process->start_realtime_ns;
    array_sort(&run->processes, by_start);
    SCOPED ARRAY(const char *) ids = { 0 };
    SCOPED struct table seen = {0};
    run_for_each_process (process, run) {
        if (!table_add(&seen, (uintptr_t)process->run_id))
            continue;
        array_push(&ids, process->run_id);
        if (!wanted || strcmp(wanted, process->run_id) == 0)
            run->id = process->run_id;
    }

    char others[1024] = "";
    for (size_t named = 0, left = ids.count; left-- && named <= MAX_RUNS_NAMED;) {
        size_t used = strlen(others);
        if (ids.items[left] != run->id)
            snprintf(others + used, sizeof others - used, "%s%s", used ? ", " : "",
                     named++ < MAX_RUNS_NAMED ? ids.items[left] : "...");
    }
    if (!run->id)
        run_warn(run, "%s holds no run %s; it has: %s", run->directory, wanted, others);
    else if (!wanted && ids.count > 1)
        run_warn(run, "%s holds %zu runs; this is the latest, %s. --run picks another: %s",
                 run->directory, ids.count, run->id, others);
    keep_processes(run, is_of_run, run->id);
    return run->processes.count;
}

/* Within one boot the monotonic clock orders events exactly. Boots are joined by the wall clock,
 * as read by the first process of each. */
static void align_clocks(struct run *run)
{
    SCOPED struct table firsts = {0};
    int64_t earliest = INT64_MAX;
    run_for_each_process (process, run) {
        void **place = table_place_of(
            &firsts, (uintptr_t)(*process->boot_id ? process->boot_id : process->host));
        const struct process *first = *place = *place ? *place : process;
        process->start_ns =
            first->start_realtime_ns + process->start_monotonic_ns - first->start_monotonic_ns;
        earliest = MIN(earliest, process->start_ns);
    }
    run->start_realtime_ns = earliest;
    run_for_each_process (process, run)
        process->start_ns -= earliest;
    array_sort(&run->processes, by_start);
}

static bool is_wanted(struct process *process, const void *context)
{
    const struct load_options *options = context;
    bool has_pid = !options->pids.count, has_rank = !options->ranks.count;
    array_for_each (pid, &options->pids)
        has_pid |= *pid == process->pid;
    array_for_each (rank, &options->ranks)
        has_rank |= *rank == process->rank;
    return has_pid && has_rank;
}

ORDER(by_size, struct process *, COMPARE((*x)->whole_bytes, (*y)->whole_bytes));

static bool loads(struct process *process, const void *context)
{
    struct run *run = process->run;
    run->stacks.is_last_capture = process == array_last(&run->processes);
    run->stacks.earlier_frame_count = run->stacks.frame_count;
    return capture_load(process, ((const struct load_options *)context)->with_events);
}

bool run_load(struct run *run, const char *path, const struct load_options *options)
{
    *run = (struct run){0};
    run->sysroot = intern(&run->strings, options->sysroot ? options->sysroot : "");
    if (!find_captures(run, path) || !choose_run(run, options->run_id))
        return false;
    align_clocks(run);
    keep_processes(run, is_wanted, options);
    if (!run->processes.count) {
        run_warn(run, "no process of %s has that %s", path,
                 !options->ranks.count ? "pid"
                 : options->pids.count ? "pid and rank"
                                       : "rank");
        return false;
    }
    /* The last capture is the cheapest to intern, so the largest goes last. */
    array_sort(&run->processes, by_size);
    keep_processes(run, loads, options);
    array_sort(&run->processes, by_start);
    progress_clear();
    if (!run->processes.count)
        run_warn(run, "%s holds no readable capture", path);
    run_link_family(run);
    run_find_memory_kills(run);
    name_cells(run);
    run_for_each_process (process, run)
        run->last_ns = MAX(run->last_ns, process->last_ns);
    return run->processes.count;
}

void run_deinit(struct run *run)
{
    run_for_each_process (process, run)
        process_deinit(process);
    free((void *)run->processes.items);
    free((void *)run->warnings.items);
    free(run->cells.slots);
    free(run->short_names.slots);
    free(run->opaque_stacks.slots);
    free(run->opaque_pools.slots);
    stacks_deinit(&run->stacks);
    strings_deinit(&run->strings);
    arena_deinit(&run->arena);
}
