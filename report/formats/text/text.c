/* The text report, which is also the exit report; docs/report.md explains it. */
#include "report/formats/formats.h"

#include "report/base/unicode.h"
#include "report/formats/text/sections.h"

#include <string.h>

enum { USUAL_NOTES = 8 };

static void print_notes(struct page *page, const struct process *leader)
{
    SCOPED struct findings notes = run_notes(leader, page->filters);
    if (notes.count)
        page_heading(page, STRONG, "Notes");
    size_t rows = page->filters->top + USUAL_NOTES;
    for (size_t i = 0; i < notes.count && i < rows; i++)
        page_finding(page, &notes.items[i]);
    if (notes.count > rows)
        page_line(page, "and more, in --format json");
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

static void print_whole(struct page *page, const struct process *process)
{
    const struct filters *filters = page->filters;
    print_devices(page, process);
    print_ooms(page, process);
    print_errors(page, process);
    print_gpu_holders(page, process);
    if (!filters->has_at) {
        print_growing(page, process);
        print_gpu_leftovers(page, process);
    }
    print_host_holders(page, process);
    print_scopes(page, process);
    if (!filters->spaces.count && !filters->has_at) {
        print_kernels(page, process);
        print_probe(page, process);
    }
}

void write_text(FILE *out, struct run *run, const struct filters *filters)
{
    struct page page = page_begin(out, run, filters);
    if (run->processes.count == 1 && run->processes.items[0]->session) {
        print_session(&page, run->processes.items[0]);
        return print_notes(&page, run->processes.items[0]);
    }
    const struct process *process = print_processes(&page);
    if (filters->scope) {
        print_scopes(&page, process);
        print_ooms(&page, process);
        print_scope_allocations(&page, process);
    } else if (filters->has_since) {
        print_changes(&page, process);
        print_growing(&page, process);
    } else {
        print_whole(&page, process);
    }
    print_notes(&page, process);
    print_next_step(&page);
}
