/* The sections that list sites. */
#include "report/formats/text/sections.h"

#include "report/analysis/category.h"
#include "report/analysis/growth.h"
#include "report/view/spaces.h"

enum { MAIN_ROWS = 8, SIDE_ROWS = 3, LEFTOVER_ROWS = 5 };

static struct phrase title_phrase(const struct space *space)
{
    return phrase_of("%s%s", space_phrase(space).text, sampled_remark(space->is_sampled));
}

static void print_categories(struct page *page, const struct space *space,
                             const struct reading *reading)
{
    int64_t bytes[TAG_COUNT];
    if (!reading_by_category(space, reading, bytes))
        return;
    struct phrase list = {""};
    for (int tag = TAG_PARAMETER; tag <= TAG_OTHER; tag++)
        if (bytes[tag])
            phrase_add(&list, "%s%s %s", *list.text ? ", " : "", site_tag_category(tag),
                       size_words(bytes[tag]).text);
    page_line(page, "By category%s: %s", categories_are_inferred(space) ? " (inferred)" : "",
              list.text);
}

static void print_gpu_reading(struct page *page, const struct space *space, struct moment moment,
                              const char *verb, size_t rows)
{
    SCOPED struct reading reading = space_read(space, moment);
    bool has_dropped = reading_drop_segments(space, &reading);
    if (has_dropped && !reading.bytes)
        return;
    struct phrase level = reading.bytes ? size_words(reading.bytes) : phrase_of("nothing");
    if (moment.kind == MOMENT_PEAK && space->kind != KIND_DEVICE)
        phrase_add(&level, " at %s%s", time_words(reading.time_ns).text,
                   scope_phrase(reading.scope).text);
    page_heading(page, STRONG, "%s %s, %s%s: %s", verb,
                 moment_phrase(space->process, moment, reading.time_ns).text,
                 categories_are_inferred(space) && space->device != NO_DEVICE
                     ? phrase_of("torch tensors on GPU %d", space->device).text
                     : title_phrase(space).text,
                 has_dropped ? " outside torch" : "", level.text);
    if (rows > SIDE_ROWS)
        print_categories(page, space, &reading);
    page_sites(page, space, &reading, TABLE_OF_LEVELS, rows);
}

void print_gpu_holders(struct page *page, const struct process *process)
{
    size_t count = 0;
    for_each_shown_space (space, process)
        if (space_is_gpu(space))
            print_gpu_reading(page, space, page->filters->at, "Held",
                              count++ ? LEFTOVER_ROWS : MAIN_ROWS);
}

void print_gpu_leftovers(struct page *page, const struct process *process)
{
    struct phrase freed = {""}, kept = {""}, when = moment_phrase(process, AT_END, UNKNOWN);
    for_each_shown_space (space, process) {
        if (!space_is_gpu(space))
            continue;
        enum leftover leftover = space_leftover(space);
        if (leftover == LEFT_NOTHING)
            phrase_list(&freed, space_phrase(space).text);
        else if (leftover == LEFT_THE_PEAK)
            phrase_list(&kept, space_phrase(space).text);
        else
            print_gpu_reading(page, space, AT_END, "Still held",
                              process_fatal_oom(process) ? SIDE_ROWS : LEFTOVER_ROWS);
    }
    if (*kept.text)
        page_heading(page, STRONG, "Still held %s, %s: all that was held at the peak", when.text,
                     kept.text);
    if (*freed.text)
        page_heading(page, STRONG, "Still held %s, %s: nothing", when.text, freed.text);
}

static void print_host_space(struct page *page, const struct space *space)
{
    size_t rows = host_space_is_main(space) ? MAIN_ROWS : SIDE_ROWS;
    const struct process *process = space->process;
    struct moment moment = page->filters->at;
    SCOPED struct reading reading = space_read(space, moment);
    if (page->filters->has_at && moment.kind != MOMENT_PEAK) {
        page_heading(page, STRONG, "%s: %s %s", title_phrase(space).text,
                     size_words(reading.bytes).text,
                     moment_phrase(process, moment, reading.time_ns).text);
        page_sites(page, space, &reading, TABLE_OF_LEVELS, rows);
        return;
    }
    struct phrase when = moment_phrase(process, AT_END, UNKNOWN);
    enum leftover leftover = space_leftover(space);
    page_heading(
        page, STRONG, "%s: peak %s at %s%s; %s%s", title_phrase(space).text,
        size_words(reading.bytes).text, time_words(reading.time_ns).text,
        scope_phrase(reading.scope).text, counted_words(space->allocations, "allocation").text,
        leftover == LEFT_NOTHING    ? ", all freed"
        : leftover == LEFT_THE_PEAK ? phrase_of("; the peak is still held %s", when.text).text
                                    : "");
    page_sites(page, space, &reading, TABLE_OF_LEVELS, rows);
    if (leftover != LEFT_OTHER_SITES || page->filters->has_at)
        return;
    SCOPED struct reading left = space_read(space, AT_END);
    page_line(page, "Still held %s: %s", when.text, size_words(left.bytes).text);
    /* They would bury the GPU's sections. */
    if (rows <= SIDE_ROWS && !page->filters->top && space_has_interpreter_leftovers(space))
        return;
    page_sites(page, space, &left, TABLE_OF_LEVELS, rows > SIDE_ROWS ? LEFTOVER_ROWS : SIDE_ROWS);
}

void print_host_holders(struct page *page, const struct process *process)
{
    for_each_shown_space (space, process)
        if (!space_is_gpu(space))
            print_host_space(page, space);
}

void print_growing(struct page *page, const struct process *process)
{
    for_each_shown_space (space, process) {
        SCOPED struct growths growths = space_growth(space);
        bool has_tensors = space_has_listed_tensors(space);
        size_t rows = filters_rows(page->filters, LEFTOVER_ROWS);
        if (growths.count)
            page_heading(page, ALARM, "Still growing, %s%s", title_phrase(space).text,
                         has_tensors ? " (torch's cache grows under whichever tensor asks next)"
                                     : "");
        for (size_t i = 0; i < growths.count && i < rows; i++) {
            const struct growth *growth = &growths.items[i];
            page_stack(page,
                       phrase_of("%13s/s, now %-10s  ", change_words(growth->per_second).text,
                                 size_words(growth->held_bytes).text)
                           .text,
                       growth->site->stack);
        }
        page_more(page, growths.count, rows, "more site");
    }
}

void print_changes(struct page *page, const struct process *process)
{
    struct moment until = filters_until(page->filters);
    for_each_shown_space (space, process) {
        SCOPED struct reading change = filters_read(page->filters, space),
                              last = space_read(space, until);
        page_heading(page, STRONG, "Growth since %s, %s: %s, to %s %s",
                     time_words(change.time_ns).text, title_phrase(space).text,
                     change_words(change.bytes).text, size_words(last.bytes).text,
                     moment_phrase(process, until, last.time_ns).text);
        page_sites(page, space, &change, TABLE_OF_CHANGES, MAIN_ROWS);
    }
}

void print_scope_allocations(struct page *page, const struct process *process)
{
    struct phrase unknown = {""};
    for_each_shown_space (space, process) {
        SCOPED struct reading reading = filters_read(page->filters, space);
        if (filters_lack_log(page->filters, space, &reading))
            phrase_list(&unknown, space->name);
        if (!reading.sites || !reading.bytes)
            continue;
        page_heading(page, STRONG, "Allocated%s, %s: %s in all",
                     asked_scope_phrase(page->filters).text, title_phrase(space).text,
                     size_words(reading.bytes).text);
        page_sites(page, space, &reading, TABLE_OF_LEVELS, MAIN_ROWS);
    }
    if (*unknown.text)
        page_heading(page, PLAIN,
                     "A scope's sites come from the event log, which does not cover %s. "
                     "GPUMEMTRACE_EVENTS=all keeps it whole.",
                     unknown.text);
}
