/* gpumemtrace diff. Sites are matched by their functions and files, which survive a rebuild. */
#include "report/commands/commands.h"

#include "report/base/message.h"
#include "report/commands/options.h"
#include "report/formats/text/page.h"

#include <string.h>

enum { BEFORE, AFTER, SIDES, USUAL_SITES = 8 };

static const struct usage usage = {
    .synopsis = "diff [FILTER...] RUN_A RUN_B",
    .job = "Shows what grew and shrank from A to B, by site: at the peak, and at the end.",
    .runs = SIDES,
};

struct comparison {
    struct ranking changes; /* the summaries are the later run's strings */
    int64_t bytes[SIDES], ledgers[SIDES];
    bool is_sampled;
};

static void add_side(struct comparison *comparison, struct page *page, struct run *run, int side,
                     const char *name, const struct filters *filters)
{
    struct summary_style style = page_site_style;
    style.is_portable = true;
    size_t first = comparison->changes.count;
    run_for_each_process (process, run) {
        array_for_each (space, &process->spaces) {
            if (strcmp(space->name, name) != 0)
                continue;
            SCOPED struct reading reading = filters_read(filters, space);
            if (!reading.sites) {
                run_warn(run, "%s of %s is left out for some processes: %s", name, run->directory,
                         filters_lack_log(filters, space, &reading)
                             ? "the event log does not cover it"
                             : "they lack that moment");
                continue;
            }
            ranking_add(&comparison->changes, space, &reading, style);
            comparison->bytes[side] += reading.bytes - reading_ignored_bytes(space, &reading);
            comparison->ledgers[side]++;
            comparison->is_sampled |= space->is_sampled;
        }
    }
    for (size_t i = first; side == BEFORE && i < comparison->changes.count; i++) {
        struct ranked *row = &comparison->changes.items[i];
        row->summary = intern(&page->run->strings, row->summary);
        row->held = (struct holding){-row->held.bytes,
                                     row->held.blocks == UNKNOWN ? UNKNOWN : -row->held.blocks};
    }
}

static struct phrase moment_label(const struct filters *filters)
{
    if (filters->scope)
        return phrase_of("allocated%s", asked_scope_phrase(filters).text);
    if (filters->has_since)
        return phrase_of("growth since %s", time_words(filters->since_ns).text);
    return phrase_of("at %s", asked_moment_phrase(filters->at).text);
}

static void compare_space(struct page *page, struct run runs[SIDES], const char *name,
                          const struct filters *filters)
{
    SCOPED struct comparison comparison = {0};
    for (int side = 0; side < SIDES; side++)
        add_side(&comparison, page, &runs[side], side, name, filters);
    if (!comparison.bytes[BEFORE] && !comparison.bytes[AFTER])
        return;
    ranking_finish(&comparison.changes);
    int64_t change = comparison.bytes[AFTER] - comparison.bytes[BEFORE];
    struct phrase outcome =
        phrase_of("%s -> %s, %s", size_words(comparison.bytes[BEFORE]).text,
                  size_words(comparison.bytes[AFTER]).text, change_words(change).text);
    if (!change && !comparison.changes.count)
        outcome = phrase_of("%s, unchanged", size_words(comparison.bytes[AFTER]).text);
    if (comparison.ledgers[BEFORE] > 1 || comparison.ledgers[AFTER] > 1)
        phrase_add(&outcome, " (sums of %s and %s)", count_words(comparison.ledgers[BEFORE]).text,
                   counted_words(comparison.ledgers[AFTER], "ledger").text);
    page_heading(page, STRONG, "%s%s, %s: %s", name, sampled_remark(comparison.is_sampled),
                 moment_label(filters).text, outcome.text);
    page_ranking(page, &comparison.changes, RANKING_OF_CHANGES, 0, page_rows(page, USUAL_SITES));
}

static bool tracks_host(const struct run *run)
{
    run_for_each_process (process, run)
        if (process->host_mode == HOST_OFF)
            return false;
    return true;
}

/* Returns how many spaces there are of this kind. */
static size_t compare_kind(struct page *page, struct run runs[SIDES], enum space_kind kind)
{
    SCOPED struct table seen = {0};
    SCOPED ARRAY(const char *) names = { 0 };
    for (int side = 0; side < SIDES; side++) {
        run_for_each_process (process, &runs[side]) {
            array_for_each (space, &process->spaces) {
                const char *name = intern(&page->run->strings, space->name);
                void **place = table_place_of(&seen, (uintptr_t)name);
                if (!*place && space->kind == kind && filters_admit_space_name(page->filters, name))
                    array_push(&names, name);
                *place = page;
            }
        }
    }
    if (names.count && (kind == KIND_HOST || kind == KIND_MMAP) &&
        !(tracks_host(&runs[BEFORE]) && tracks_host(&runs[AFTER]))) {
        run_warn(page->run, "host memory is not compared, as one run did not track it");
        return 0;
    }
    struct filters at_end = *page->filters;
    at_end.at.kind = MOMENT_END;
    array_for_each (name, &names) {
        compare_space(page, runs, *name, page->filters);
        if (!at_end.has_at && !at_end.has_since && !at_end.scope)
            compare_space(page, runs, *name, &at_end);
    }
    return names.count;
}

static bool compare_runs(struct run runs[SIDES], const struct filters *filters)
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
    size_t spaces = 0;
    for (size_t i = 0; i < KIND_COUNT; i++)
        spaces += compare_kind(&page, runs, kinds_by_interest[i]);
    if (!spaces && filters->spaces.count)
        run_warn(page.run, "no space of either run fits --space");
    if (fflush(stdout) != 0 || ferror(stdout)) {
        run_warn(page.run, "cannot write the comparison");
        return false;
    }
    return spaces || !filters->spaces.count;
}

int command_diff(int argc, char **argv)
{
    struct filters filters = {0};
    char **paths = options_read(argc, argv, &usage, NULL, &filters);
    /* A space that only one run has is a difference, not a mistake. */
    struct filters any_space = filters;
    any_space.spaces.count = 0;
    struct run runs[SIDES];
    bool is_fine = true;
    for (int side = 0; side < SIDES; side++)
        is_fine &= run_open(&runs[side], paths[side], &any_space);
    is_fine = is_fine && compare_runs(runs, &filters);
    for (int side = 0; side < SIDES; side++) {
        is_fine &= !runs[side].has_unreadable_capture;
        run_close(&runs[side]);
    }
    filters_deinit(&filters);
    return is_fine ? STATUS_FINE : STATUS_ERROR;
}
