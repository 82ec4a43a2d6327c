/* gpumemtrace check */
#include "report/commands/commands.h"

#include "common/units.h"
#include "report/analysis/budget.h"
#include "report/base/message.h"
#include "report/commands/options.h"
#include "report/formats/text/page.h"

#include <string.h>
#include <sys/param.h>

enum { USUAL_SITES = 5, MAX_FINDINGS = 8 };

struct request {
    ARRAY(struct budget) budgets;
    struct strings strings;
};

static const char *parse_budget(const char *text, struct request *request, bool is_on_peak)
{
    const char *equals = strrchr(text, '=');
    struct budget *budget = array_push(&request->budgets, {.is_on_peak = is_on_peak});
    budget->space = intern_bytes(&request->strings, text, equals ? equals - text : 0);
    bool is_budget = equals && space_pattern_parse(budget->space, &budget->pattern) &&
                     parse_size(equals + 1, (uint64_t *)&budget->bytes);
    return is_budget ? NULL : "SPACE=SIZE, such as device=20GiB, pool:torch=16GiB or host=512MiB";
}

static const char *parse_max_peak(const char *text, void *request)
{
    return parse_budget(text, request, true);
}

static const char *parse_max_live(const char *text, void *request)
{
    return parse_budget(text, request, false);
}

static const struct usage usage = {
    .synopsis = "check RUN [--max-peak SPACE=SIZE]... [--max-live SPACE=SIZE]... [FILTER...]",
    .job = "Holds each process against budgets. The status is 0 within them, 1 over one, and 2\n"
           "if the run is incomplete or never used a budget's space.",
    .runs = 1,
    .options = {{"max-peak", 0, "SPACE=SIZE", "a budget for the peak", parse_max_peak},
                {"max-live", 0, "SPACE=SIZE", "a budget for what is still held at the end",
                 parse_max_live}},
};

/* One budget's check, over all processes. */
struct audit {
    struct page *page;
    const struct budget *budget;
    int64_t measured, highest_bytes, findings;
    bool is_sampled;
    enum exit_status status;
};

static struct phrase figure_phrase(const struct audit *audit, const char *space)
{
    const struct filters *filters = audit->page->filters;
    const char *figure = audit->budget->is_on_peak ? "peak"
                         : filters->scope          ? "net change"
                         : filters->has_since      ? "growth"
                                                   : "still held";
    return phrase_of("%s %s%s", space, figure, scope_phrase(filters->scope).text);
}

/* False once there have been too many to print. */
static bool add_finding(struct audit *audit, enum exit_status status)
{
    audit->status = MAX(audit->status, status);
    return ++audit->findings <= MAX_FINDINGS;
}

static void report_unmeasured(struct audit *audit, const struct process *process,
                              const char *reason)
{
    if (add_finding(audit, STATUS_ERROR))
        run_warn(audit->page->run, "cannot check %s in %s (%s): %s",
                 figure_phrase(audit, audit->budget->space).text, command_phrase(process, 30).text,
                 process_phrase(process).text, reason);
}

/* True if the figure is over the budget, and has been printed. */
static bool judge(struct audit *audit, const struct process *process, const char *space,
                  struct bounds figure)
{
    int64_t budget_bytes = audit->budget->bytes;
    audit->highest_bytes =
        audit->measured++ ? MAX(audit->highest_bytes, figure.high_bytes) : figure.high_bytes;
    if (figure.high_bytes <= budget_bytes)
        return false;
    if (figure.low_bytes <= budget_bytes) {
        report_unmeasured(audit, process,
                          audit->budget->is_on_peak
                              ? "the peak without the ignored sites needs GPUMEMTRACE_EVENTS=all"
                              : "that moment is not on record");
        return false;
    }
    if (!add_finding(audit, STATUS_OVER_BUDGET))
        return false;
    page_heading(audit->page, ALARM, "Over budget: %s is %s%s, %s over %s, in %s (%s)",
                 figure_phrase(audit, space).text,
                 figure.low_bytes < figure.high_bytes ? "at least " : "",
                 size_words(figure.low_bytes).text,
                 size_words(figure.low_bytes - budget_bytes).text, size_words(budget_bytes).text,
                 command_phrase(process, 24).text, process_phrase(process).text);
    return true;
}

static void print_responsible_sites(const struct audit *audit, const struct space *space)
{
    const struct filters *filters = audit->page->filters;
    bool is_growth = !audit->budget->is_on_peak && filters->has_since;
    SCOPED struct reading reading = filters->scope || is_growth ? filters_read(filters, space)
                                    : audit->budget->is_on_peak
                                        ? space_read_mark(space, MARK_PEAK)
                                        : space_read(space, filters_until(filters));
    if (filters->scope && reading.sites)
        page_line(audit->page, "Allocated in the scope:");
    page_sites(audit->page, space, &reading, is_growth ? RANKING_OF_CHANGES : RANKING_OF_LEVELS,
               page_rows(audit->page, USUAL_SITES));
}

static void audit_scopes(struct audit *audit, const struct space *space)
{
    const struct process *process = space->process;
    array_for_each (scope, &process->scopes) {
        const struct scope *parent = process_scope(process, scope->parent);
        if (!scope->is_selected || (parent && parent->is_selected))
            continue;
        array_for_each (used, &scope->usage) {
            int64_t bytes = audit->budget->is_on_peak ? used->peak_bytes : used->delta_bytes;
            if (used->space == space->name && bytes != UNKNOWN &&
                judge(audit, process, space->name, (struct bounds){bytes, bytes}))
                print_responsible_sites(audit, space);
        }
    }
}

static void audit_space(struct audit *audit, const struct space *space)
{
    const struct filters *filters = audit->page->filters;
    audit->is_sampled |= space->is_sampled;
    if (filters->scope) {
        audit_scopes(audit, space);
        return;
    }
    /* An exec frees all that the image held. */
    if (!audit->budget->is_on_peak && space->process->ended == ENDED_EXEC)
        return;
    struct bounds figure =
        audit->budget->is_on_peak ? space_peak_bounds(space) : space_live_bounds(space, filters);
    if (judge(audit, space->process, space->name, figure))
        print_responsible_sites(audit, space);
}

static bool is_budgeted(const struct budget *budget, const struct space *space)
{
    return space_pattern_matches(&budget->pattern, space->kind, space->device, space->pool);
}

/* Why no figure was held against a budget. */
static struct phrase absence_phrase(struct page *page, const struct budget *budget)
{
    bool is_seen = false, is_selected = false;
    run_for_each_process (process, page->run) {
        array_for_each (space, &process->spaces) {
            is_seen |= is_budgeted(budget, space);
            is_selected |= is_budgeted(budget, space) && space->is_selected;
        }
    }
    if (!is_seen)
        return phrase_of("that space was never seen; this run has: %s", run_space_names(page->run));
    if (!is_selected)
        return phrase_of("--space leaves that space out");
    return phrase_of(page->filters->scope ? "that space was never seen in the scope"
                                          : "only programs that ended in exec used that space");
}

static enum exit_status audit_budget(struct page *page, const struct budget *budget)
{
    struct audit audit = {.page = page, .budget = budget};
    run_for_each_process (process, page->run) {
        const char *obstacle = budget_obstacle(budget, process);
        if (obstacle)
            report_unmeasured(&audit, process, obstacle);
        array_for_each (space, &process->spaces)
            if (space->is_selected && is_budgeted(budget, space))
                audit_space(&audit, space);
    }
    struct phrase figure = figure_phrase(&audit, budget->space);
    bool is_whole = !page->run->has_unreadable_capture && !page->run->has_missing_updates;
    if (!audit.measured || !is_whole) {
        run_warn(page->run, "cannot check %s: %s", figure.text,
                 is_whole ? absence_phrase(page, budget).text : "not every capture is whole");
        return STATUS_ERROR;
    }
    if (audit.findings > MAX_FINDINGS)
        page_line(page, "and %s",
                  counted_words(audit.findings - MAX_FINDINGS, "more finding").text);
    if (audit.status == STATUS_FINE)
        page_heading(page, PLAIN, "Within budget: %s is at most %s%s, of %s", figure.text,
                     size_words(audit.highest_bytes).text, sampled_remark(audit.is_sampled),
                     size_words(budget->bytes).text);
    return audit.status;
}

/* NULL if the filters suit the budgets. */
static const char *misuse(const struct request *request, const struct filters *filters)
{
    bool has_moment = filters->has_at || filters->has_since;
    if (!request->budgets.count)
        return "check needs a budget, such as --max-peak device=20GiB";
    if (filters->scope && (filters->ignored.count || has_moment))
        return "a scope's figures cover all its sites and time: --scope cannot go with --ignore, "
               "--at or --since here";
    array_for_each (budget, &request->budgets)
        if (budget->is_on_peak && has_moment)
            return "--at and --since go with --max-live only; --max-peak covers the whole run";
    return NULL;
}

static enum exit_status check_run(const char *path, const struct request *request,
                                  const struct filters *filters)
{
    __attribute__((cleanup(run_close))) struct run run;
    if (!run_open(&run, path, filters))
        return STATUS_ERROR;
    struct page page = page_begin(stdout, &run, filters);
    enum exit_status status = STATUS_FINE;
    array_for_each (budget, &request->budgets) {
        enum exit_status verdict = audit_budget(&page, budget);
        status = MAX(status, verdict);
    }
    fflush(stdout);
    return status;
}

int command_check(int argc, char **argv)
{
    struct request request = {0};
    struct filters filters = {0};
    const char *path = *options_read(argc, argv, &usage, &request, &filters);
    const char *problem = misuse(&request, &filters);
    if (problem)
        complain("%s", problem);
    enum exit_status status = problem ? STATUS_ERROR : check_run(path, &request, &filters);
    filters_deinit(&filters);
    free(request.budgets.items);
    strings_deinit(&request.strings);
    return status;
}
