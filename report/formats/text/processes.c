/* The headline, and the overview of a tree or job. */
#include "report/formats/text/sections.h"

#include "report/analysis/gpus.h"
#include "report/analysis/growth.h"
#include "report/analysis/leader.h"
#include "report/base/unicode.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { USUAL_PROCESSES = 6, USUAL_GPUS = 4, HELPERS_NAMED = 4 };

/* The command gives way, so that this is one line. */
static void print_headline(struct page *page, const char *lead, const struct process *process)
{
    struct phrase rest =
        phrase_of(" (%s) %s", process_phrase(process).text, ending_phrase(process).text);
    int columns = PAGE_COLUMNS - (int)strlen(lead) - (int)strlen(rest.text);
    page_heading(page, STRONG, "%s%s%s", lead, command_phrase(process, MAX(columns, 16)).text,
                 rest.text);
}

/* The last image of the only root; NULL where there is none, or each rank is one. */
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

/* "exit 1, out of memory" */
static struct phrase outcome_phrase(const struct process *process)
{
    struct phrase phrase = phrase_of("%s", ended_name(process->ended));
    if (process->signal > 0)
        phrase = phrase_of("signal %" PRId64, process->signal);
    else if (process->ended == ENDED_EXIT && process->exit_status != UNKNOWN)
        phrase_add(&phrase, " %" PRId64, process->exit_status);
    if (process_fatal_oom(process))
        phrase_add(&phrase, ", out of memory");
    if (process->errors.count)
        phrase_add(&phrase, ", errors");
    array_for_each (space, &process->spaces) {
        SCOPED struct growths growths =
            space->is_selected ? space_growth(space) : (struct growths){0};
        if (growths.count) {
            phrase_add(&phrase, ", growing");
            break;
        }
    }
    return phrase;
}

static struct phrase host_peak_phrase(const struct process *process)
{
    const struct space *host = process_find_space(process, KIND_HOST, NO_DEVICE, NULL);
    if (process->host_mode == HOST_OFF || (host && !host->is_selected))
        return phrase_of("-");
    return phrase_of("%s%s", host && host->is_sampled ? "~" : "",
                     size_words(host ? space_peak(host) : 0).text);
}

static void print_table(struct page *page, const struct standing *standing)
{
    size_t rows = MIN(standing->major.count, page_rows(page, USUAL_PROCESSES));
    struct phrase outcomes_heading = phrase_of("ended");
    size_t width = strlen(outcomes_heading.text);
    bool has_ranks = false;
    for (size_t i = 0; i < rows; i++) {
        width = MAX(width, strlen(outcome_phrase(standing->major.items[i]).text));
        has_ranks |= standing->major.items[i]->rank != UNKNOWN;
    }
    int rank_width = has_ranks ? 6 : 0, gpu_width = standing->by_gpu ? 12 : 0;
    page_print(page, PLAIN, 0, "%10s%*.*s%*.*s%12s  %-*s  command", "pid", rank_width, rank_width,
               "rank", gpu_width, gpu_width, "GPU peak", "host peak", (int)width,
               outcomes_heading.text);
    for (size_t i = 0; i < rows; i++) {
        const struct process *process = standing->major.items[i];
        size_t left = PAGE_COLUMNS - (10 + rank_width + gpu_width + 12 + 4) - width;
        page_print(
            page, PLAIN, 0, "%10" PRId64 "%*.*s%*.*s%12s  %-*s  %s", process->pid, rank_width,
            rank_width, process->rank == UNKNOWN ? "-" : count_words(process->rank).text, gpu_width,
            gpu_width, size_words(process_gpu_peak(process)).text, host_peak_phrase(process).text,
            (int)width, outcome_phrase(process).text, command_phrase(process, left).text);
    }
    size_t failed = 0;
    for (size_t i = rows; i < standing->major.count; i++)
        failed += process_has_failed(standing->major.items[i]);
    if (rows < standing->major.count)
        page_line(page, "and %s more%s", count_words((int64_t)(standing->major.count - rows)).text,
                  failed ? phrase_of(", of which %zu failed", failed).text : "");
}

static void print_helpers(struct page *page, const struct standing *standing)
{
    SCOPED struct table seen = {0};
    array_for_each (major, &standing->major)
        *table_place_of(&seen, (uintptr_t)*major) = page;
    struct phrase names = {""};
    int64_t helpers = 0, named = 0, peak = 0;
    run_for_each_process (process, page->run) {
        if (*table_place_of(&seen, (uintptr_t)process))
            continue;
        helpers++;
        peak = MAX(peak, process_peak(process, KIND_HOST));
        const char *name = intern(
            &page->run->strings, process->command.count ? path_name(*process->command.items) : "?");
        void **place = table_place_of(&seen, (uintptr_t)name);
        if (!*place && named++ <= HELPERS_NAMED)
            phrase_add(&names, "%s%s", named > 1 ? ", " : "",
                       named > HELPERS_NAMED ? "..." : phrase_fit(name, 16, false).text);
        *place = page;
    }
    if (helpers)
        page_line(page, "and %s (%s)%s", counted_words(helpers, "small helper").text, names.text,
                  peak ? phrase_of(", with a host peak of %s at most", size_words(peak).text).text
                       : "");
}

static void print_ranks(struct page *page)
{
    struct rank_spread spread = run_rank_spread(page->run);
    if (spread.ranks > 1)
        page_line(page, "%s peak of %s: minimum %s, median %s, maximum %s (rank %" PRId64 ")",
                  spread.is_of_gpu ? "GPU" : "Host", counted_words(spread.ranks, "rank").text,
                  size_words(spread.minimum_bytes).text, size_words(spread.median_bytes).text,
                  size_words(spread.maximum_bytes).text, spread.largest_rank);
}

ORDER(by_peak, struct gpu, FALLING(peak_bytes));

static void print_shared_gpus(struct page *page)
{
    SCOPED struct gpus gpus = run_gpus(page->run, page->filters);
    array_sort(&gpus, by_peak);
    bool has_hosts = false;
    array_for_each (gpu, &gpus)
        has_hosts |= gpu->host != gpus.items->host;
    size_t shared = 0, rows = page_rows(page, USUAL_GPUS);
    array_for_each (gpu, &gpus) {
        if (gpu->processes < 2 || shared++ >= rows)
            continue;
        struct phrase peak = phrase_of("%s", size_words(gpu->peak_bytes).text);
        if (gpu->capacity_bytes > 0)
            phrase_add(&peak, " of %s", size_words(gpu->capacity_bytes).text);
        page_line(page, "GPU %d%s%s, %zu processes at one instant: peak %s%s%s", gpu->ordinal,
                  has_hosts ? " of " : "", has_hosts ? gpu->host : "", gpu->processes,
                  gpu->peak_is_exact ? "" : "at most ", peak.text,
                  gpu->peak_is_exact
                      ? phrase_of(" at %s", time_words(gpu->peak_time_ns).text).text
                      : " (an upper bound: the event logs are incomplete or too long)");
    }
    if (shared > rows)
        page_line(page, "and %s", counted_words((int64_t)(shared - rows), "more shared GPU").text);
}

const struct process *print_processes(struct page *page)
{
    SCOPED struct standing standing = run_standing(page->run);
    const struct process *leader = standing.major.items[0], *root = sole_root(page->run);
    print_headline(page, "gpumemtrace: ", root ? root : leader);
    if (standing.major.count > 1) {
        page_heading(page, STRONG, "%s",
                     counted_words((int64_t)page->run->processes.count, "process").text);
        print_table(page, &standing);
        print_helpers(page, &standing);
        print_ranks(page);
        print_shared_gpus(page);
    }
    if (standing.major.count > 1 || (root && root != leader))
        print_headline(page, process_has_failed(leader) ? "First to fail: " : "Largest: ", leader);
    if (standing.major.count == 1)
        print_helpers(page, &standing);
    return leader;
}
