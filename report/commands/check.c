/* gpumemtrace check */
#include "report/commands/commands.h"

#include "common/units.h"
#include "report/analysis/pools.h"
#include "report/commands/options.h"
#include "report/formats/text/page.h"
#include "report/model/family.h"
#include "report/view/budget.h"
#include "report/view/standing.h"

#include <string.h>
#include <sys/param.h>

struct request {
    ARRAY(struct budget) budgets;
    struct strings strings;
    unsigned failing_kinds; /* bit 1 << kind of finding */
};

static const char *parse_fail_on(const char *text, void *argument)
{
    struct request *request = argument;
    SCOPED char *copy = string_printf("%s", text);
    for (char *rest = copy; rest;) {
        const char *name = strsep(&rest, ",");
        enum finding_kind kind = 0;
        while (kind < FINDING_KIND_COUNT &&
               !word_is(word_trim(name, strlen(name)), finding_kind_name(kind)))
            kind++;
#define X(NAME, name) " " #name
        if (kind == FINDING_KIND_COUNT)
            return "kinds of finding, with commas between:" FINDING_KINDS(X);
#undef X
        request->failing_kinds |= 1U << kind;
    }
    return NULL;
}

static const char *parse_max_peak(const char *text, void *argument)
{
    struct request *request = argument;
    struct budget *budget = array_push(&request->budgets, {.is_on_peak = true});
    return budget_parse(text, &request->strings, budget)
               ? NULL
               : "SPACE=SIZE, such as gpu=24GiB, device=20GiB, pool:torch=16GiB or resident=8GiB";
}

static const char *parse_max_live(const char *text, void *argument)
{
    struct request *request = argument;
    struct budget *budget = array_push(&request->budgets, {.is_on_peak = false});
    return budget_parse(text, &request->strings, budget) && budget_is_on_spaces(budget)
               ? NULL
               : "SPACE=SIZE, such as device=0, pool:torch=16GiB or host=512MiB";
}

static const struct usage usage = {
    .synopsis = "check RUN [--max-peak SPACE=SIZE]... [--max-live SPACE=SIZE]...\n"
                "                   [--fail-on KIND,...] [FILTER...]",
    .job = "Holds each process against budgets. The status is 0 within them, 1 over one, and 2\n"
           "if the run is incomplete or never used a budget's space.",
    .runs = 1,
    .options = {{"max-peak", 0, "SPACE=SIZE",
                 "a budget for a peak; also gpu=SIZE and resident=SIZE", parse_max_peak},
                {"max-live", 0, "SPACE=SIZE", "a budget for what is still held at the end",
                 parse_max_live},
                {"fail-on", 0, "KIND,...", "fail on these kinds of finding, such as leak,unfreed",
                 parse_fail_on}},
};

static void print_audit(struct page *page, const struct audit *audit)
{
    int64_t budget_bytes = audit->budget->bytes;
    array_for_each (breach, &audit->breaches) {
        const struct process *process = breach->process;
        int64_t bytes = breach->figure.low_bytes;
        struct phrase place = breach->host ? phrase_of("%s", breach->host)
                                           : phrase_of("%s (%s)", command_phrase(process, 24).text,
                                                       process_phrase(process).text);
        page_heading(page, ALARM, "Over budget: %s is %s%s, %s over %s, in %s%s",
                     audited_phrase(audit, breach->name).text,
                     bytes < breach->figure.high_bytes ? "at least " : "", size_words(bytes).text,
                     size_words(bytes - budget_bytes).text, size_words(budget_bytes).text,
                     place.text, process_may_be_stale(process) ? "; " POSSIBLY_STALE : "");
        if (breach->is_of_scope)
            page_line(page, "Allocated in the scope:");
        if (breach->is_of_reset)
            page_line(page, "Blocks that only a closing reset released count as still held:");
        if (audit->budget->is_on_footprint)
            page_line(
                page,
                "That includes contexts, kernels and the driver's caches. Its blocks peaked at %s.",
                size_words(breach->pool ? space_peak(breach->space) : breach->sites.whole_bytes)
                    .text);
        if (breach->pool)
            page_line(page, "%s of it was %s. The %s peaked at %s:",
                      size_words(breach->segment_bytes).text, pool_segments_words(breach->pool),
                      pool_blocks_words(breach->pool), size_words(breach->sites.whole_bytes).text);
        page_table(page, &breach->sites);
    }
    page_more(page, audit->untold, 0, "more finding");
    if (audit->status == STATUS_FINE)
        page_heading(page, PLAIN, "Within budget: %s is at most %s%s, of %s",
                     audited_phrase(audit, audit->budget->space).text,
                     size_words(audit->highest_bytes).text, sampled_remark(audit->is_sampled),
                     size_words(budget_bytes).text);
}

/* A finding is certain even in a run that is not whole, but its absence is not. */
static enum exit_status check_findings(struct page *page, unsigned kinds)
{
    struct run *run = page->run;
    SCOPED struct findings findings = run_findings_of(run, kinds);
    enum exit_status status = STATUS_FINE;
    array_for_each (finding, &findings) {
        if (!(kinds & 1U << finding->kind))
            continue;
        status = STATUS_OVER_BUDGET;
        if (!finding->is_repeat)
            page_finding(page, finding);
    }
    if (status != STATUS_FINE)
        return status;
    if (run->has_unreadable_capture || run->has_missing_updates) {
        run_warn(run, "cannot check for findings: not every capture is whole");
        return STATUS_ERROR;
    }
    run_for_each_process (process, run) {
        const char *obstacle =
            budget_obstacle(&(struct budget){.pattern.kind = KIND_DEVICE}, process);
        if (!obstacle && kinds & 1U << FINDING_UNFREED && process->devices.count &&
            process_has_failed(process))
            obstacle = "it failed, and so had no chance to free its blocks";
        if (!obstacle && kinds & (1U << FINDING_RETAINED_HEAP | 1U << FINDING_COPY_ON_WRITE))
            obstacle = budget_obstacle(&(struct budget){.is_on_resident = true}, process);
        if (obstacle) {
            run_warn(run, "cannot check for findings in %s: %s", process_label(process), obstacle);
            return STATUS_ERROR;
        }
    }
    bool has_spaces = false, has_host = true;
    run_for_each_process (process, run) {
        has_spaces |= process->spaces.count;
        has_host &= process->host_mode != HOST_OFF;
    }
    if (!has_spaces && !has_host) {
        run_warn(run, "cannot check for findings: no memory was tracked");
        return STATUS_ERROR;
    }
    page_heading(page, PLAIN, "No findings of those kinds%s",
                 has_host ? "" : "; host memory was not tracked");
    return STATUS_FINE;
}

/* NULL if the filters suit the budgets. */
static const char *misuse(const struct request *request, const struct filters *filters)
{
    bool has_moment = filters->has_at || filters->has_since;
    if (!request->budgets.count && !request->failing_kinds)
        return "check needs a budget, such as --max-peak device=20GiB, or --fail-on";
    if (request->failing_kinds && (filters->scope || has_moment))
        return "findings are about the whole run: --fail-on cannot go with --scope, --at, --since "
               "or --last";
    if (filters->scope && (filters->ignored.count || has_moment))
        return "a scope's figures cover all its sites and time: --scope cannot go with --ignore, "
               "--at or --since here";
    array_for_each (budget, &request->budgets) {
        if (budget->is_on_peak && has_moment)
            return "--at and --since go with --max-live only; --max-peak covers the whole run";
        if (budget->is_on_footprint && (filters->scope || filters->ignored.count))
            return "gpu= covers all that a process costs a GPU: it cannot go with --scope or "
                   "--ignore";
        if (budget->is_on_resident && (filters->scope || filters->ignored.count))
            return "resident= covers all that a job has resident: it cannot go with --scope or "
                   "--ignore";
    }
    return NULL;
}

static enum exit_status check_run(const char *path, const struct request *request,
                                  const struct filters *filters)
{
    __attribute__((cleanup(run_close))) struct run run;
    if (!run_open(&run, path, filters))
        return STATUS_ERROR;
    struct page page = page_begin(stdout, &run, filters);
    enum exit_status status =
        request->failing_kinds ? check_findings(&page, request->failing_kinds) : STATUS_FINE;
    array_for_each (budget, &request->budgets) {
        SCOPED struct audit audit = audit_budget(&run, budget, filters);
        print_audit(&page, &audit);
        status = MAX(status, audit.status);
    }
    int64_t dismissed = 0;
    run_for_each_process (process, &run)
        dismissed += process_was_dismissed(process);
    if (dismissed && status == STATUS_FINE)
        page_line(&page, "A parent ended %s with SIGTERM; any work that was left is not counted.",
                  counted_words(dismissed, "process").text);
    fflush(stdout);
    return status;
}

int command_check(int argc, char **argv)
{
    struct request request = {0};
    __attribute__((cleanup(filters_deinit))) struct filters filters = {0};
    const char *path = *options_read(argc, argv, &usage, &request, &filters);
    const char *problem = misuse(&request, &filters);
    if (problem)
        complain("%s", problem);
    enum exit_status status = problem ? STATUS_ERROR : check_run(path, &request, &filters);
    free(request.budgets.items);
    strings_deinit(&request.strings);
    return status;
}
