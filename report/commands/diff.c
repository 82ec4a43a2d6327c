/* gpumemtrace diff */
#include "report/commands/commands.h"

#include "report/commands/options.h"
#include "report/formats/json/comparison.h"
#include "report/formats/text/page.h"

#include <strings.h>
#include <sys/param.h>

enum { USUAL_SITES = 8, SUMMARY_COLUMN = 32 };

struct request {
    struct verdicts verdicts;
    struct strings strings;
    bool is_json;
};

static const char *parse_format(const char *text, void *argument)
{
    struct request *request = argument;
    request->is_json = strcasecmp(text, "json") == 0;
    return request->is_json || strcasecmp(text, "text") == 0 ? NULL : "text, json";
}

static const char *parse_max_growth(const char *text, void *argument)
{
    struct request *request = argument;
    struct budget *budget = &array_push(&request->verdicts, {.status = STATUS_FINE})->budget;
    return budget_parse(text, &request->strings, budget) && budget_is_on_spaces(budget)
               ? NULL
               : "SPACE=SIZE, such as device=100MiB, pool:torch=0 or host=10MiB";
}

static const struct usage usage = {
    .synopsis = "diff [--format FORMAT] [--max-growth SPACE=SIZE]... [FILTER...] RUN_A RUN_B",
    .job = "Shows what grew and shrank from A to B, by site: at the peak, and at the end. The\n"
           "status is 1 past a budget, and 2 if a run is incomplete or B never used its space.",
    .runs = SIDES,
    .options = {{"format", 0, "FORMAT", "text, the default, or json", parse_format},
                {"max-growth", 0, "SPACE=SIZE", "a budget for how much more B may hold",
                 parse_max_growth}},
};

static struct phrase moment_label(const struct filters *filters, struct moment moment)
{
    if (filters->scope)
        return phrase_of("allocated%s", asked_scope_phrase(filters).text);
    if (filters->has_since)
        return phrase_of("growth %s", asked_since_phrase(filters).text);
    return phrase_of("at %s", asked_moment_phrase(moment).text);
}

static struct phrase blocks_phrase(struct holding growth)
{
    if (growth.blocks == UNKNOWN)
        return phrase_of("roughly");
    if (!growth.blocks)
        return phrase_of(growth.bytes > 0 ? "larger blocks" : "smaller blocks");
    return phrase_of("%s%s", growth.blocks > 0 ? "+" : "",
                     counted_words(growth.blocks, "block").text);
}

static void print_row(struct page *page, int64_t bytes, const char *blocks, const char *sites)
{
    page_print(page, PLAIN, SUMMARY_COLUMN + 2, "%13s  %15s  %s", change_words(bytes).text, blocks,
               sites);
}

static void print_changes(struct page *page, const struct site_changes *changes)
{
    size_t rows = filters_rows(page->filters, USUAL_SITES);
    int64_t others = 0, other_bytes = 0;
    array_for_each (change, changes) {
        struct holding growth = change_growth(change);
        if (change_is_listed(changes, change, rows)) {
            print_row(page, growth.bytes, blocks_phrase(growth).text, change->summary);
        } else {
            others++;
            other_bytes += growth.bytes;
        }
    }
    if (others)
        print_row(page, other_bytes, "",
                  phrase_of("in %s", counted_words(others, "other site").text).text);
}

static void print_comparison(struct page *page, const struct comparison *comparison)
{
    int64_t change = comparison->bytes[AFTER] - comparison->bytes[BEFORE];
    struct phrase outcome =
        phrase_of("%s -> %s, %s", size_words(comparison->bytes[BEFORE]).text,
                  size_words(comparison->bytes[AFTER]).text, change_words(change).text);
    if (!change && !comparison->changes.count)
        outcome = phrase_of("%s, unchanged", size_words(comparison->bytes[AFTER]).text);
    if (comparison->ledgers[BEFORE] > 1 || comparison->ledgers[AFTER] > 1)
        phrase_add(&outcome, " (sums of %s and %s)", count_words(comparison->ledgers[BEFORE]).text,
                   counted_words(comparison->ledgers[AFTER], "ledger").text);
    page_heading(page, STRONG, "%s%s, %s: %s%s", comparison->space->name,
                 sampled_remark(comparison->is_sampled),
                 moment_label(page->filters, comparison->moment).text, outcome.text,
                 stale_remark(comparison->may_be_stale));
    print_changes(page, &comparison->changes);
}

static void print_verdict(struct page *page, const struct comparisons *comparisons,
                          const struct verdict *verdict)
{
    const struct budget *budget = &verdict->budget;
    array_for_each (comparison, &comparisons->all) {
        struct bounds growth = comparison->growth;
        if (comparison_exceeds(comparison, budget))
            page_heading(page, ALARM, "Over budget: %s, %s, grew by %s%s, more than %s%s",
                         comparison->space->name,
                         moment_label(page->filters, comparison->moment).text,
                         growth.low_bytes < growth.high_bytes ? "at least " : "",
                         size_words(growth.low_bytes).text, size_words(budget->bytes).text,
                         stale_remark(comparison->may_be_stale));
    }
    if (verdict->status == STATUS_FINE)
        page_heading(page, PLAIN, "Within budget: %s grew by no more than %s", budget->space,
                     size_words(budget->bytes).text);
}

static void print_text(struct run runs[SIDES], const struct comparisons *comparisons,
                       const struct verdicts *verdicts, const struct filters *filters)
{
    struct page page = page_begin(stdout, &runs[AFTER], filters);
    for (int side = 0; side < SIDES; side++) {
        bool is_complete = true;
        run_for_each_process (process, &runs[side])
            is_complete &= process->is_complete;
        page_print(&page, STRONG, PAGE_INDENT, "%c: %s, %s%s", "AB"[side], runs[side].directory,
                   command_phrase(runs[side].processes.items[0], 50).text,
                   is_complete ? "" : " (incomplete)");
    }
    array_for_each (comparison, &comparisons->all)
        if (!comparison_is_empty(comparison))
            print_comparison(&page, comparison);
    array_for_each (verdict, verdicts)
        print_verdict(&page, comparisons, verdict);
}

static enum exit_status diff_runs(struct run runs[SIDES], struct request *request,
                                  const struct filters *filters)
{
    __attribute__((cleanup(comparisons_deinit))) struct comparisons comparisons =
        compare_runs(runs, filters);
    enum exit_status status = STATUS_FINE;
    if (!comparisons.spaces && filters->spaces.count) {
        run_warn(&runs[AFTER], "no space of either run fits --space");
        status = STATUS_ERROR;
    }
    array_for_each (verdict, &request->verdicts) {
        verdict->status = judge_growth(&comparisons, runs, &verdict->budget);
        status = MAX(status, verdict->status);
    }
    if (request->is_json)
        write_json_comparisons(stdout, runs, &comparisons, &request->verdicts, filters);
    else
        print_text(runs, &comparisons, &request->verdicts, filters);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    run_warn(&runs[AFTER], "cannot write the comparison");
    return STATUS_ERROR;
}

int command_diff(int argc, char **argv)
{
    struct request request = {0};
    __attribute__((cleanup(filters_deinit))) struct filters filters = {0};
    char **paths = options_read(argc, argv, &usage, &request, &filters);
    /* A space that only one run has is a difference, not a mistake. */
    struct filters any_space = filters;
    any_space.spaces.count = 0;
    struct run runs[SIDES];
    bool is_open = true;
    for (int side = 0; side < SIDES; side++)
        is_open &= run_open(&runs[side], paths[side], &any_space);
    enum exit_status status = is_open ? diff_runs(runs, &request, &filters) : STATUS_ERROR;
    for (int side = 0; side < SIDES; side++) {
        status = runs[side].has_unreadable_capture ? STATUS_ERROR : status;
        run_close(&runs[side]);
    }
    free(request.verdicts.items);
    strings_deinit(&request.strings);
    return status;
}
