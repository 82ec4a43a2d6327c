/* The text report, which is also the exit report; docs/report.md explains it. */
#include "report/formats/formats.h"

#include "report/analysis/stack_quality.h"
#include "report/base/unicode.h"
#include "report/formats/text/sections.h"

#include <string.h>

enum { USUAL_NOTES = 8 };

NAMED_ARRAY(notes, const char *);

static void add_note(struct page *page, struct notes *notes, const char *text)
{
    text = intern(&page->run->strings, text);
    array_for_each (note, notes)
        if (*note == text)
            return;
    if (notes->count <= page_rows(page, USUAL_NOTES) + USUAL_NOTES)
        array_push(notes, text);
}

static void add_caveats(struct page *page, struct notes *notes, const struct process *process)
{
    if (process->has_failed)
        add_note(page, notes,
                 phrase_of("Tracking stopped at %s; what the program did after that is "
                           "missing.",
                           time_words(process->last_ns).text)
                     .text);
    else if (!process->is_complete && process->ended != ENDED_RUNNING)
        add_note(page, notes,
                 "The process did not finish its capture, so its last moments may be missing.");
    if (process->host_mode == HOST_OFF && filters_admit_space_name(page->filters, "host"))
        add_note(page, notes, "Host memory was not tracked (GPUMEMTRACE_HOST=off).");

    struct stack_quality quality = {0};
    stack_quality_add(&quality, process);
    if (quality.cut) {
        bool has_tried = false;
        array_for_each (setting, &process->settings)
            has_tried |= ends_with(*setting, "UNWIND=libunwind");
        add_note(page, notes,
                 phrase_of("%s of allocations have a stack that was cut short%s.",
                           share_words(quality.cut, quality.allocations).text,
                           has_tried ? "" : "; try GPUMEMTRACE_UNWIND=libunwind")
                     .text);
    }
    /* Imports in Python run deep; a few such stacks are no news. */
    if (quality.at_depth > quality.allocations / 10)
        add_note(page, notes,
                 phrase_of("%s of allocations have a stack deeper than GPUMEMTRACE_DEPTH.",
                           share_words(quality.at_depth, quality.allocations).text)
                     .text);
}

static void print_notes(struct page *page, const struct process *leader)
{
    SCOPED struct notes notes = {0};
    add_caveats(page, &notes, leader);
    array_for_each (note, &leader->notes)
        add_note(page, &notes, *note);
    run_for_each_process (process, page->run)
        array_for_each (note, &process->notes)
            add_note(page, &notes, *note);
    if (notes.count)
        page_heading(page, STRONG, "Notes");
    size_t rows = page_rows(page, 0) + USUAL_NOTES;
    for (size_t i = 0; i < notes.count && i < rows; i++)
        page_line(page, "%s", notes.items[i]);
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
