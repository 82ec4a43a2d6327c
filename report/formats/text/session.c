/* The text report of a session's file. */
#include "report/formats/text/sections.h"

#include <string.h>
#include <sys/param.h>

enum { USUAL_ROWS = 5, BAR_COLUMNS = 40 };

static void print_sizes(struct page *page, const struct session_space *figures)
{
    int64_t most = 0;
    for (size_t power = 0; power < COUNT_OF(figures->sizes); power++)
        most = MAX(most, figures->sizes[power].blocks);
    page_line(page, "Sizes:");
    /* No block has 2^63 bytes. */
    for (size_t power = 0; power < COUNT_OF(figures->sizes) - 1; power++) {
        int64_t count = figures->sizes[power].blocks;
        if (!count)
            continue;
        char bar[BAR_COLUMNS + 1] = "";
        memset(bar, '#', 1 + (size_t)((double)count / (double)most * (BAR_COLUMNS - 1)));
        page_print(page, PLAIN, 0, "      from %9s %12s  %s",
                   size_words(power ? (int64_t)1 << power : 0).text, count_words(count).text, bar);
    }
}

static void print_survivors(struct page *page, const struct space *space,
                            const struct session_space *figures)
{
    SCOPED struct reading reading = {.sites =
                                         allocate(space->sites.count + 1, sizeof *reading.sites)};
    array_for_each (survivors, &figures->survivors) {
        reading.sites[survivors->site] = survivors->held;
        reading.bytes += survivors->held.bytes;
    }
    page_line(page, "Allocated in the window and still live: %s",
              figures->survivors.count ? size_words(reading.bytes).text : "nothing");
    page_sites(page, space, &reading, TABLE_OF_LEVELS, 2 * USUAL_ROWS);
}

static void print_allocations(struct page *page, const struct session_file *session,
                              const struct space *space, const struct session_space *figures)
{
    SCOPED struct reading totals = space_read_totals(space);
    page_line(page, "Allocated: %s in %s; %s", size_words(space->total_bytes).text,
              counted_words(space->allocations, "block").text,
              counted_words(space->frees, "free").text);
    page_sites(page, space, &totals, TABLE_OF_LEVELS, USUAL_ROWS);
    print_survivors(page, space, figures);
    if (figures->mean_lifetime_ns != UNKNOWN)
        page_line(page, "Mean lifetime of those freed: %s; %s lived less than %s",
                  time_words(figures->mean_lifetime_ns).text,
                  counted_words(figures->short_lived_blocks, "block").text,
                  time_words(session->short_lived_ns).text);
    print_sizes(page, figures);
}

static void print_space(struct page *page, const struct session_file *session,
                        const struct space *space, const struct session_space *figures)
{
    SCOPED struct reading peak = space_read_mark(space, MARK_PEAK);
    page_heading(page, STRONG, "%s%s: peak %s (%s) at %s; net change %s", space_phrase(space).text,
                 sampled_remark(space->is_sampled), size_words(space_peak(space)).text,
                 change_words(space_peak(space) - figures->start_bytes).text,
                 time_words(peak.time_ns).text,
                 change_words(space->live.bytes - figures->start_bytes).text);
    if (space_peak(space))
        page_line(page, "Held at the peak:");
    page_sites(page, space, &peak, TABLE_OF_LEVELS, USUAL_ROWS);
    if (space->allocations)
        print_allocations(page, session, space, figures);
    else
        page_line(page, "Nothing was allocated in the window.");
}

void print_session(struct page *page, const struct process *process)
{
    const struct session_file *session = process->session;
    page_print(page, STRONG, PAGE_INDENT, "gpumemtrace: %s session \"%s\" of %s (%s), %s%s",
               session->is_debugging ? "debugging" : "profiling",
               phrase_fit(session->name, 60, false).text, command_phrase(process, 40).text,
               process_phrase(process).text, time_words(session->duration_ns).text,
               session->reached_time_limit ? ", its time limit" : "");
    print_errors(page, process);
    if (session->is_debugging && !process->errors.count)
        page_heading(page, PLAIN, "No errors were seen.");
    array_for_each (figures, &session->spaces) {
        const struct space *space = process_space(process, figures->space);
        if (space->is_selected)
            print_space(page, session, space, figures);
    }
    if (!session->spaces.count)
        page_heading(page, PLAIN, "None of the session's spaces had been used.");
    print_kernels(page, process);
}
