/* The sections that list sites. */
#include "report/formats/text/sections.h"

#include "report/analysis/category.h"
#include "report/analysis/growth.h"
#include "report/analysis/leader.h"

#include <string.h>

enum { MAIN_ROWS = 8, SIDE_ROWS = 3, LEFTOVER_ROWS = 5 };

#define for_each_shown_space(space, process)            \
    for (size_t order = 0; order < KIND_COUNT; order++) \
        array_for_each (space, &(process)->spaces)      \
            if (space->kind == kinds_by_interest[order] && space->is_selected && space_peak(space))

static const struct moment at_end = {.kind = MOMENT_END};

static struct phrase title_phrase(const struct space *space)
{
    return phrase_of("%s%s", space_phrase(space).text, sampled_remark(space->is_sampled));
}

/* The pool of tensors that a device's segments hold, if the report shows it. */
static const struct space *listed_torch_pool(const struct space *space)
{
    const struct space *pool =
        process_find_space(space->process, KIND_POOL, space->device, TORCH_POOL);
    return space->kind == KIND_DEVICE && pool && pool->is_selected ? pool : NULL;
}

/* Where tensors are listed, the segments that hold them would count them twice, under the names of
 * whichever tensors happened to make the cache grow. Returns what the other sites hold. */
static int64_t drop_torch_segments(const struct space *space, struct reading *reading,
                                   bool *has_dropped)
{
    int64_t bytes = reading->bytes;
    *has_dropped = false;
    if (!listed_torch_pool(space) || !reading->sites)
        return bytes;
    for (size_t i = 0; i < space->sites.count; i++) {
        if (reading->sites[i].bytes &&
            is_torch_segment(space->process->run, space->sites.items[i].stack)) {
            bytes -= reading->sites[i].bytes;
            reading->sites[i] = (struct holding){0};
            *has_dropped = true;
        }
    }
    return bytes;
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
    bool has_dropped;
    reading.bytes = drop_torch_segments(space, &reading, &has_dropped);
    if (has_dropped && !reading.bytes)
        return;
    struct phrase level =
        phrase_of("%s", reading.bytes ? size_words(reading.bytes).text : "nothing");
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
    page_sites(page, space, &reading, RANKING_OF_LEVELS, page_rows(page, rows));
}

void print_gpu_holders(struct page *page, const struct process *process)
{
    size_t count = 0;
    for_each_shown_space (space, process)
        if (space_is_gpu(space))
            print_gpu_reading(page, space, page->filters->at, "Held",
                              count++ ? LEFTOVER_ROWS : MAIN_ROWS);
}

static bool is_still_at_peak(const struct space *space)
{
    array_for_each (site, &space->sites)
        if (site->live.bytes != site->at_peak.bytes)
            return false;
    return true;
}

void print_gpu_leftovers(struct page *page, const struct process *process)
{
    struct phrase freed = {""}, kept = {""}, when = moment_phrase(process, at_end, UNKNOWN);
    for_each_shown_space (space, process) {
        if (!space_is_gpu(space))
            continue;
        if (!space->live.bytes)
            phrase_add(&freed, "%s%s", *freed.text ? ", " : "", space_phrase(space).text);
        else if (is_still_at_peak(space) && !listed_torch_pool(space))
            phrase_add(&kept, "%s%s", *kept.text ? ", " : "", space_phrase(space).text);
        else
            print_gpu_reading(page, space, at_end, "Still held",
                              process_fatal_oom(process) ? SIDE_ROWS : LEFTOVER_ROWS);
    }
    if (*kept.text)
        page_heading(page, STRONG, "Still held %s, %s: all that was held at the peak", when.text,
                     kept.text);
    if (*freed.text)
        page_heading(page, STRONG, "Still held %s, %s: nothing", when.text, freed.text);
}

static bool runs_python(const struct space *space)
{
    array_for_each (site, &space->sites)
        if (site->stack && site->stack->has_python)
            return true;
    return false;
}

static void print_host_space(struct page *page, const struct space *space, size_t rows)
{
    const struct process *process = space->process;
    struct moment moment = page->filters->at;
    SCOPED struct reading reading = space_read(space, moment);
    if (page->filters->has_at && moment.kind != MOMENT_PEAK) {
        page_heading(page, STRONG, "%s: %s %s", title_phrase(space).text,
                     size_words(reading.bytes).text,
                     moment_phrase(process, moment, reading.time_ns).text);
        page_sites(page, space, &reading, RANKING_OF_LEVELS, rows);
        return;
    }
    struct phrase when = moment_phrase(process, at_end, UNKNOWN);
    bool is_kept = is_still_at_peak(space);
    page_heading(page, STRONG, "%s: peak %s at %s%s; %s%s", title_phrase(space).text,
                 size_words(reading.bytes).text, time_words(reading.time_ns).text,
                 scope_phrase(reading.scope).text,
                 counted_words(space->allocations, "allocation").text,
                 !space->live.bytes ? ", all freed"
                 : is_kept          ? phrase_of("; the peak is still held %s", when.text).text
                                    : "");
    page_sites(page, space, &reading, RANKING_OF_LEVELS, rows);
    if (!space->live.bytes || is_kept || page->filters->has_at)
        return;
    SCOPED struct reading left = space_read(space, at_end);
    page_line(page, "Still held %s: %s", when.text, size_words(left.bytes).text);
    /* An interpreter leaves its modules behind, which would bury the GPU's sections. */
    if (rows <= SIDE_ROWS && space->kind != KIND_PINNED && !page->filters->top &&
        runs_python(space))
        return;
    page_sites(page, space, &left, RANKING_OF_LEVELS,
               page_rows(page, rows > SIDE_ROWS ? LEFTOVER_ROWS : SIDE_ROWS));
}

void print_host_holders(struct page *page, const struct process *process)
{
    bool is_main = !process_gpu_peak(process);
    for_each_shown_space (space, process) {
        if (space_is_gpu(space))
            continue;
        bool is_minor =
            space->kind == KIND_MMAP && space_peak(space) < process_peak(process, KIND_HOST);
        print_host_space(page, space,
                         page_rows(page, is_main && !is_minor ? MAIN_ROWS : SIDE_ROWS));
    }
}

void print_growing(struct page *page, const struct process *process)
{
    for_each_shown_space (space, process) {
        SCOPED struct growths growths = space_growth(space);
        bool has_tensors = listed_torch_pool(space);
        size_t rows = page_rows(page, LEFTOVER_ROWS);
        if (growths.count)
            page_heading(page, ALARM, "Still growing, %s%s", title_phrase(space).text,
                         has_tensors ? " (torch's cache grows under whichever tensor asks next)"
                                     : "");
        for (size_t i = 0; i < growths.count && i < rows; i++) {
            const struct growth *growth = &growths.items[i];
            page_stack(page,
                       phrase_of("%13s/s, now %-10s  ",
                                 change_words(growth_per_second(growth)).text,
                                 size_words(growth->held_bytes).text)
                           .text,
                       growth->site->stack);
        }
        if (growths.count > rows)
            page_line(page, "and %s",
                      counted_words((int64_t)(growths.count - rows), "more site").text);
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
        page_sites(page, space, &change, RANKING_OF_CHANGES, page_rows(page, MAIN_ROWS));
    }
}

void print_scope_allocations(struct page *page, const struct process *process)
{
    struct phrase unknown = {""};
    for_each_shown_space (space, process) {
        SCOPED struct reading reading = filters_read(page->filters, space);
        if (filters_lack_log(page->filters, space, &reading))
            phrase_add(&unknown, "%s%s", *unknown.text ? ", " : "", space->name);
        if (!reading.sites || !reading.bytes)
            continue;
        page_heading(page, STRONG, "Allocated%s, %s: %s in all",
                     asked_scope_phrase(page->filters).text, title_phrase(space).text,
                     size_words(reading.bytes).text);
        page_sites(page, space, &reading, RANKING_OF_LEVELS, page_rows(page, MAIN_ROWS));
    }
    if (*unknown.text)
        page_heading(page, PLAIN,
                     "A scope's sites come from the event log, which does not cover %s. "
                     "GPUMEMTRACE_EVENTS=all keeps it whole.",
                     unknown.text);
}
