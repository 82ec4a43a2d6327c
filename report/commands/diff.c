/* gpumemtrace diff */
#include "report/commands/commands.h"

#include "report/base/message.h"
#include "report/commands/options.h"
#include "report/formats/text/page.h"
#include "report/view/comparison.h"

static const struct usage usage = {
    .synopsis = "diff [FILTER...] RUN_A RUN_B",
    .job = "Shows what grew and shrank from A to B, by site: at the peak, and at the end.",
    .runs = SIDES,
};

static struct phrase moment_label(const struct filters *filters, struct moment moment)
{
    if (filters->scope)
        return phrase_of("allocated%s", asked_scope_phrase(filters).text);
    if (filters->has_since)
        return phrase_of("growth since %s", time_words(filters->since_ns).text);
    return phrase_of("at %s", asked_moment_phrase(moment).text);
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
    page_heading(page, STRONG, "%s%s, %s: %s", comparison->space,
                 sampled_remark(comparison->is_sampled),
                 moment_label(page->filters, comparison->moment).text, outcome.text);
    page_table(page, &comparison->changes);
}

static bool print_runs(struct run runs[SIDES], const struct filters *filters)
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
    SCOPED struct comparisons all = compare_runs(runs, filters);
    array_for_each (comparison, &all.tables)
        print_comparison(&page, comparison);
    if (!all.spaces && filters->spaces.count)
        run_warn(page.run, "no space of either run fits --space");
    if (fflush(stdout) != 0 || ferror(stdout)) {
        run_warn(page.run, "cannot write the comparison");
        return false;
    }
    return all.spaces || !filters->spaces.count;
}

int command_diff(int argc, char **argv)
{
    __attribute__((cleanup(filters_deinit))) struct filters filters = {0};
    char **paths = options_read(argc, argv, &usage, NULL, &filters);
    /* A space that only one run has is a difference, not a mistake. */
    struct filters any_space = filters;
    any_space.spaces.count = 0;
    struct run runs[SIDES];
    bool is_fine = true;
    for (int side = 0; side < SIDES; side++)
        is_fine &= run_open(&runs[side], paths[side], &any_space);
    is_fine = is_fine && print_runs(runs, &filters);
    for (int side = 0; side < SIDES; side++) {
        is_fine &= !runs[side].has_unreadable_capture;
        run_close(&runs[side]);
    }
    return is_fine ? STATUS_FINE : STATUS_ERROR;
}
