/* The text report, and its short form; docs/report.md explains it. */
#include "report/formats/formats.h"

#include "report/analysis/ooms.h"
#include "report/base/unicode.h"
#include "report/formats/text/sections.h"
#include "report/formats/text/text.h"
#include "report/view/standing.h"

#include <string.h>
#include <sys/param.h>

enum { USUAL_FINDINGS = 10, USUAL_NOTES = 8 };

static void print_notes(struct page *page, const struct process *leader)
{
    SCOPED struct remarks notes = run_notes(leader);
    if (notes.count)
        page_heading(page, STRONG, "Notes");
    size_t rows = MIN(page->filters->top + USUAL_NOTES, page->room.findings);
    for (size_t i = 0; i < notes.count && i < rows; i++)
        page_remark(page, &notes.items[i]);
    if (notes.count > rows)
        page_line(page, "and more, in %s", page->room.is_brief ? "report.txt" : "--format json");
}

/* On one line however long, and quoted for a shell, so that it can be pasted. */
static void print_next_step(struct page *page)
{
    const char *directory = page->run->directory;
    char shown[4 * 4096];
    printable_copy(directory, sizeof shown / 4 - 1, shown, sizeof shown);
    bool is_plain = !shown[strspn(
        shown, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+:@%=,")];
    fprintf(page->out, "\nMore: gpumemtrace report --format html -o report.html %s",
            is_plain ? "" : "'");
    for (const char *next = shown; *next; next++)
        if (*next == '\'')
            fputs("'\\''", page->out);
        else
            fputc(*next, page->out);
    fputs(is_plain ? "\n" : "'\n", page->out);
}

static void print_findings(struct page *page, const struct findings *findings)
{
    size_t most = MIN(page->filters->top + USUAL_FINDINGS, page->room.findings), count = 0;
    struct phrase kinds = {""};
    array_for_each (finding, findings) {
        const char *kind = finding_kind_name(finding->kind);
        if (!finding->is_repeat && count++ < most)
            page_finding(page, finding);
        else if (!finding->is_repeat && !strstr(kinds.text, kind))
            phrase_list(&kinds, kind);
    }
    if (count > most)
        page_heading(page, ALARM, "And %s (%s), in %s",
                     counted_words((int64_t)(count - most), "more finding").text, kinds.text,
                     page->room.is_brief ? "report.txt" : "--format json");
}

static void print_whole(struct page *page, const struct process *process)
{
    const struct filters *filters = page->filters;
    bool is_brief = page->room.is_brief;
    print_devices(page, process);
    print_ooms(page, process);
    print_gpu_sites(page, process);
    if (page->room.rows > 2)
        print_holders(page, process);
    if (!filters->has_at && !is_brief)
        print_growing(page, process);
    if (filters->at.kind == MOMENT_PEAK && !filters->has_at && page->room.side_rows > 1)
        print_gpu_leftovers(page, process);
    print_host(page, process);
    if (page->room.side_rows > 1)
        print_scopes(page, process);
    if (!filters->spaces.count && !filters->has_at && !is_brief)
        print_kernels(page, process);
}

static bool is_session(const struct run *run)
{
    return run->processes.count == 1 && run->processes.items[0]->session;
}

static void print_report(struct page *page, const struct findings *findings)
{
    const struct filters *filters = page->filters;
    print_run_headline(page);
    print_findings(page, findings);
    const struct process *process = print_processes(page);
    if (filters->scope) {
        print_scopes(page, process);
        print_ooms(page, process);
        print_scope_allocations(page, process);
    } else if (filters->has_since) {
        print_changes(page, process);
        print_growing(page, process);
    } else if (filters->order != BY_HELD) {
        print_totals(page, process);
    } else {
        print_whole(page, process);
        if (!filters->spaces.count && !filters->has_at)
            print_probe(page, process);
    }
    print_notes(page, process);
    print_next_step(page);
}

void write_text(FILE *out, struct run *run, const struct filters *filters)
{
    struct page page = page_begin(out, run, filters);
    if (is_session(run)) {
        print_session(&page, run->processes.items[0]);
        return print_notes(&page, run->processes.items[0]);
    }
    /* Findings are about the whole run, and would bury the answer to a narrower question. */
    bool is_narrow = filters->scope || filters->has_since || filters->order != BY_HELD;
    SCOPED struct findings findings = is_narrow ? (struct findings){0} : run_findings(run);
    print_report(&page, &findings);
}

static char *render(struct page page, const struct findings *findings)
{
    char *text = NULL;
    size_t length;
    page.out = memory_stream_open(&text, &length);
    print_report(&page, findings);
    memory_stream_close(page.out);
    return text;
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; (text = strchr(text, '\n')); text++)
        count++;
    return count;
}

/* Takes lines out of the middle, so that the findings, the probe and the last line stay. */
static void cut_to_fit(char *text, size_t most)
{
    enum { LAST_LINES = 12 };
    size_t count = count_lines(text);
    char *from = text, *to = text;
    for (size_t line = 0; count > most && line < count - LAST_LINES; line++) {
        to = strchr(to, '\n') + 1;
        from = line < most - LAST_LINES - 1 ? to : from;
    }
    if (count > most)
        memmove(mempcpy(from, "...\n", MIN(to - from, 4)), to, strlen(to) + 1);
}

struct exit_texts exit_texts(struct run *run, const struct filters *filters, bool has_colour)
{
    static const struct room rooms[] = {
        {true, 3, 8, 3, true}, {true, 3, 5, 1, true}, {true, 2, 4, 0, true}, {true, 1, 2, 0, true}};
    SCOPED struct findings findings = run_findings(run);
    struct page page = page_begin(stderr, run, filters);
    page.has_colour = false;
    struct exit_texts texts = {.whole = render(page, &findings)};
    size_t most = EXIT_LINES - MIN(run->warnings.count, EXIT_WARNINGS);
    page.has_colour = has_colour;
    page.room.is_exit = true;
    texts.brief = render(page, &findings);

    /* After an out-of-memory, that is the one moment to show. */
    SCOPED struct standing standing = run_standing(run);
    const struct oom *oom = process_final_oom(*standing.major.items);
    struct filters brief = *filters;
    brief.at.kind = oom && oom->mark != NO_MARK ? MOMENT_OOM : MOMENT_PEAK;
    page.filters = &brief;
    for (size_t i = 0; i < COUNT_OF(rooms) && count_lines(texts.brief) > most; i++) {
        free(texts.brief);
        page.room = rooms[i];
        texts.brief = render(page, &findings);
    }
    cut_to_fit(texts.brief, most);
    return texts;
}
