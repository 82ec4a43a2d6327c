/* The headline, and the overview of a tree or job. */
#include "report/formats/text/sections.h"

#include "report/view/standing.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { USUAL_PROCESSES = 6, USUAL_GPUS = 4 };

/* The command gives way, so that this is one line. */
static void print_headline(struct page *page, const char *lead, const struct process *process)
{
    struct phrase rest =
        phrase_of(" (%s) %s", process_phrase(process).text, ending_phrase(process).text);
    int columns = PAGE_COLUMNS - (int)strlen(lead) - (int)strlen(rest.text);
    page_heading(page, STRONG, "%s%s%s", lead, command_phrase(process, MAX(columns, 16)).text,
                 rest.text);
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
    SCOPED struct phrase *outcomes = allocate(rows, sizeof *outcomes);
    size_t width = strlen("ended");
    bool has_ranks = false;
    for (size_t i = 0; i < rows; i++) {
        outcomes[i] = process_outcome(standing->major.items[i]);
        width = MAX(width, strlen(outcomes[i].text));
        has_ranks |= standing->major.items[i]->rank != UNKNOWN;
    }
    int rank_width = has_ranks ? 6 : 0, gpu_width = standing->by_gpu ? 12 : 0;
    int resident_width = standing->major.items[0]->resident.peak.bytes ? 12 : 0;
    page_print(page, PLAIN, 0, "%10s%*.*s%*.*s%*.*s%12s  %-*s  command", "pid", rank_width,
               rank_width, "rank", gpu_width, gpu_width, "GPU peak", resident_width, resident_width,
               "resident", "host peak", (int)width, "ended");
    for (size_t i = 0; i < rows; i++) {
        const struct process *process = standing->major.items[i];
        size_t left =
            PAGE_COLUMNS - (10 + rank_width + gpu_width + resident_width + 12 + 4) - width;
        page_print(page, PLAIN, 0, "%10" PRId64 "%*.*s%*.*s%*.*s%12s  %-*s  %s", process->pid,
                   rank_width, rank_width,
                   process->rank == UNKNOWN ? "-" : count_words(process->rank).text, gpu_width,
                   gpu_width, size_words(process_gpu_peak(process)).text, resident_width,
                   resident_width, size_words(process->resident.peak.bytes ?: UNKNOWN).text,
                   host_peak_phrase(process).text, (int)width, outcomes[i].text,
                   command_phrase(process, left).text);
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
    struct helpers helpers = run_helpers(page->run, standing);
    int64_t peak = helpers.host_peak_bytes;
    if (helpers.count)
        page_line(page, "and %s (%s)%s", counted_words(helpers.count, "small helper").text,
                  helpers.names.text,
                  peak ? phrase_of(", with a host peak of %s at most", size_words(peak).text).text
                       : "");
}

static void print_ranks(struct page *page)
{
    struct rank_spread spread = run_rank_spread(page->run);
    if (spread.ranks > 1)
        page_line(page, "%s peak of %s: minimum %s, median %s, maximum %s (rank %" PRId64 ")%s",
                  spread.is_of_gpu ? "GPU" : "Host", counted_words(spread.ranks, "rank").text,
                  size_words(spread.minimum_bytes).text, size_words(spread.median_bytes).text,
                  size_words(spread.maximum_bytes).text, spread.largest_rank,
                  spread.stale_ranks ? phrase_of("; %s " POSSIBLY_STALE,
                                                 counted_words(spread.stale_ranks, "rank").text)
                                           .text
                                     : "");
}

static struct phrase joint_peak_phrase(const struct gpu *gpu)
{
    bool has_contexts = gpu->used.bytes != UNKNOWN;
    struct joint_peak peak =
        has_contexts ? gpu->used
                     : (struct joint_peak){gpu->peak_bytes, gpu->peak_time_ns, gpu->peak_is_exact};
    struct phrase phrase =
        phrase_of("%s%s", peak.is_exact ? "" : "at most ", size_words(peak.bytes).text);
    if (gpu->capacity_bytes > 0)
        phrase_add(&phrase, " of %s", size_words(gpu->capacity_bytes).text);
    if (peak.time_ns != UNKNOWN)
        phrase_add(&phrase, " at %s", time_words(peak.time_ns).text);
    phrase_add(&phrase, has_contexts ? ", with contexts" : ", without contexts");
    if (!peak.is_exact && !has_contexts)
        phrase_add(&phrase, " (an upper bound: the event logs are incomplete or too long)");
    return phrase;
}

static void print_shared_gpus(struct page *page)
{
    bool has_hosts;
    SCOPED struct gpus gpus = run_shared_gpus(page->run, &has_hosts);
    size_t rows = page_rows(page, USUAL_GPUS);
    for (size_t i = 0; i < gpus.count && i < rows; i++) {
        const struct gpu *gpu = &gpus.items[i];
        page_line(page, "GPU %d%s%s, %zu processes at one instant: peak %s%s", gpu->ordinal,
                  has_hosts ? " of " : "", has_hosts ? gpu->host : "", gpu->users,
                  joint_peak_phrase(gpu).text, stale_remark(gpu->may_be_stale));
    }
    page_more(page, gpus.count, rows, "more shared GPU");
}

void print_run_headline(struct page *page)
{
    SCOPED struct standing standing = run_standing(page->run);
    print_headline(page, "gpumemtrace: ", standing.head);
    if (standing.major.count == 1 && standing.head == *standing.major.items && !page->room.is_brief)
        print_helpers(page, &standing);
}

const struct process *print_processes(struct page *page)
{
    SCOPED struct standing standing = run_standing(page->run);
    const struct process *leader = standing.major.items[0];
    if (standing.major.count > 1) {
        page_heading(page, STRONG, "%s",
                     counted_words((int64_t)page->run->processes.count, "process").text);
        print_table(page, &standing);
        print_helpers(page, &standing);
        print_ranks(page);
        print_shared_gpus(page);
    }
    if (standing.major.count > 1 || standing.head != leader)
        print_headline(page, process_has_failed(leader) ? "First to fail: " : "Largest: ", leader);
    if (standing.major.count == 1 && standing.head != leader && !page->room.is_brief)
        print_helpers(page, &standing);
    return leader;
}
