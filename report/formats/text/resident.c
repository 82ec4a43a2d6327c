/* The host's section: the job's resident memory by owner and by site. */
#include "report/formats/text/sections.h"

#include "report/view/resident.h"
#include "report/view/spaces.h"
#include "report/view/standing.h"

#include <sys/param.h>

enum { MAIN_ROWS = 6, SIDE_ROWS = 3, USUAL_HOSTS = 3 };
/* Owners below this share go on one line. Sites below the next explain too little to be listed. */
enum { SMALL_SHARE = 20, LEAST_LISTED_BYTES = 1 << 20 };

static void print_owners(struct page *page, const struct tenancy *job, size_t rows)
{
    SCOPED struct owner_list owners = account_owners(&job->account);
    struct phrase small = {""};
    int64_t small_bytes = 0;
    size_t lines = 0, named = 0;
    array_for_each (owned, &owners) {
        struct phrase name = phrase_of("%s", owner_name(owned->owner));
        if (owned->owner == OWNER_COPIED && job->copiers > 1)
            phrase_add(&name, ", by %s", counted_words(job->copiers, "worker").text);
        bool is_large = owned->bytes > job->account.bytes / SMALL_SHARE;
        if (!page->room.is_exit ||
            (is_large && (lines++ < rows || owned->owner == OWNER_UNEXPLAINED))) {
            page_share(page, owned->bytes, name.text);
        } else if (owned->bytes) {
            small_bytes += owned->bytes;
            if (named++ <= 2)
                phrase_list(&small, named <= 2 ? name.text : "and others");
        }
    }
    if (small_bytes)
        page_share(page, small_bytes, small.text);
}

/* In place of the sections that the exit report leaves out. */
static void print_peaks(struct page *page, const struct process *process)
{
    struct phrase peaks = {""};
    for_each_shown_space (space, process)
        if (kind_is_of_host(space->kind))
            phrase_list(&peaks, phrase_of("%s %s%s", space->name, space->is_sampled ? "~" : "",
                                          size_words(space_peak(space)).text)
                                    .text);
    if (*peaks.text)
        page_line(page, "Peak allocated, touched or not: %s", peaks.text);
}

static void print_other_hosts(struct page *page, const struct hosts *hosts,
                              const struct host *shown)
{
    size_t count = 0, rows = page->room.is_brief ? 0 : page_rows(page, USUAL_HOSTS);
    array_for_each (host, hosts) {
        if (host == shown || count++ >= rows)
            continue;
        SCOPED_TENANCY struct tenancy peak = host_peak(host);
        page_line(page, "On %s: peak %s%s", host->name, tenancy_phrase(&peak).text,
                  limit_phrase(host).text);
    }
    page_more(page, count, rows, "more host");
}

static struct tenancy read_job(const struct host *host, const struct process *process,
                               struct moment moment)
{
    const struct oom *oom = process_fatal_oom(process);
    if (moment.kind == MOMENT_PEAK)
        return host_peak(host);
    if (moment.kind == MOMENT_END)
        return host_story(host, process->last_ns);
    return host_at(host, moment.kind == MOMENT_TIME ? moment.time_ns
                         : oom                      ? oom->time_ns
                                                    : UNKNOWN);
}

/* True if it leaves the host's spaces nothing to add on a first screen. */
static bool print_resident(struct page *page, const struct process *process)
{
    const struct filters *filters = page->filters;
    SCOPED_HOSTS struct hosts hosts = run_hosts(page->run);
    const struct host *host = hosts_find(&hosts, process);
    if (!host || filters->spaces.count)
        return false;
    struct moment moment = filters->has_at ? filters->at : (struct moment){MOMENT_PEAK};
    SCOPED_TENANCY struct tenancy job = read_job(host, process, moment);
    const struct account *account = &job.account;
    if (!account->bytes)
        return false;

    page_heading(page, STRONG, "Host%s%s: %s at %s%s%s%s%s", hosts.count > 1 ? " " : "",
                 hosts.count > 1 ? phrase_fit(host->name, 20, false).text : "",
                 tenancy_phrase(&job).text, moment.kind == MOMENT_PEAK ? "the peak, " : "",
                 time_words(account->time_ns).text, limit_phrase(host).text,
                 stale_remark(host->may_be_stale),
                 account->is_estimated ? "; parts estimated" : "");
    bool is_main = !process_gpu_peak(process);
    size_t rows = is_main ? MIN(MAIN_ROWS, page->room.rows) : MIN(SIDE_ROWS, page->room.side_rows);
    if (rows)
        print_owners(page, &job, rows);
    if (rows && host->limit_bytes > 0 && *charge_phrase(account).text)
        page_line(page, "%s", charge_phrase(account).text);
    print_other_hosts(page, &hosts, host);

    struct site_table table = account_table(page->run, account, filters, rows);
    int64_t listed_bytes = table.other_bytes;
    for (size_t i = 0; i < table.count; i++)
        listed_bytes += table.rows[i].held.bytes;
    bool has_sites =
        listed_bytes >= LEAST_LISTED_BYTES && listed_bytes >= account->owners[OWNER_UNEXPLAINED];
    if (rows && has_sites) {
        page_line(page, "Resident, by line:");
        page_table(page, &table);
    }
    if (page->room.is_exit && (has_sites || !is_main) && rows)
        print_peaks(page, process);
    /* What follows in the exit report is part of this section. */
    page->is_joined = page->room.is_exit;
    return has_sites || !is_main;
}

void print_host(struct page *page, const struct process *process)
{
    for_each_shown_space (space, process)
        if (space->kind == KIND_PINNED)
            print_host_space(page, space);
    for_each_shown_space (space, process)
        if (space->pool && !space_is_gpu(space))
            print_host_space(page, space);
    bool is_told = print_resident(page, process) && page->room.is_exit;
    for_each_shown_space (space, process)
        if (kind_is_of_host(space->kind) && !is_told)
            print_host_space(page, space);
    page->is_joined = false;
}
