/* The sections that list sites. */
#include "report/formats/text/sections.h"

#include "report/analysis/breakdown.h"
#include "report/analysis/leaks.h"
#include "report/analysis/pools.h"
#include "report/view/spaces.h"

#include <sys/param.h>

enum { MAIN_ROWS = 8, SIDE_ROWS = 3, LEFTOVER_ROWS = 5, GROWING_COLUMN = 35 };

static struct phrase title_phrase(const struct space *space)
{
    return phrase_of("%s%s%s", space_phrase(space).text, sampled_remark(space->is_sampled),
                     stale_remark(process_may_be_stale(space->process)));
}

/* "torch tensors on GPU 0" where that can be said; else the space's title. */
static struct phrase contents_phrase(const struct space *space)
{
    const struct space *pool = space->is_unmapped ? pool_when_mapped(space) : space;
    if (!pool_is_builtin(pool) && !space->is_unmapped)
        return title_phrase(space);
    struct phrase phrase = phrase_fit(pool_blocks_words(pool), 40, false);
    if (space->device != NO_DEVICE)
        phrase_add(&phrase, " on GPU %d", space->device);
    phrase_add(&phrase, "%s%s", space->is_unmapped ? " whose memory is unmapped" : "",
               stale_remark(process_may_be_stale(space->process)));
    return phrase;
}

/* A device's own section does this for its pools. */
static void print_pool_shares(struct page *page, const struct space *space, struct moment moment)
{
    if (space->kind == KIND_DEVICE || !largest_pool_in(space))
        return;
    SCOPED struct breakdown breakdown = space_breakdown(space, moment);
    array_for_each (share, &breakdown.shares)
        if (share->bytes)
            page_share(page, share->bytes, share->owner);
}

static void print_reserved(struct page *page, const struct space *space)
{
    if (space->reserved_peak_bytes != UNKNOWN && !pool_is_builtin(space))
        page_line(page, "Reserved: %s at most; %s %s", size_words(space->reserved_peak_bytes).text,
                  size_words(space->reserved_bytes).text,
                  moment_phrase(space->process, AT_END, UNKNOWN).text);
}

/* Only the leading space is sure of its rows. */
static size_t room_for(const struct page *page, const struct space *space, size_t rows)
{
    return space == process_leading_space(space->process) ? rows : MIN(rows, page->room.side_rows);
}

static void print_sites(struct page *page, const struct space *space, const struct reading *reading,
                        size_t rows)
{
    if (room_for(page, space, rows))
        page_sites(page, space, reading, TABLE_OF_LEVELS, room_for(page, space, rows));
}

static void print_gpu_reading(struct page *page, const struct space *space, struct moment moment,
                              const char *verb, size_t rows)
{
    bool is_left = moment.kind == MOMENT_END && !page->filters->has_at;
    SCOPED struct reading reading = is_left ? space_read_unfreed(space) : space_read(space, moment);
    int64_t reset_bytes = is_left ? reading.bytes - space->live.bytes : 0;
    if (space->kind == KIND_MANAGED && largest_pool_in(space) && !is_left) {
        page_heading(page, STRONG, "%s: %s %s", title_phrase(space).text,
                     size_words(reading.bytes).text,
                     moment_phrase(space->process, moment, reading.time_ns).text);
        print_pool_shares(page, space, moment);
    }
    const char *dropped = reading_drop_segments(space, &reading);
    if ((dropped || space->is_unmapped) && !reading.bytes)
        return;
    struct phrase level = reading.bytes ? size_words(reading.bytes) : phrase_of("nothing");
    if (reset_bytes)
        phrase_add(&level, ", counting %s that only a closing reset released",
                   size_words(reset_bytes).text);
    if (moment.kind == MOMENT_PEAK && space->kind != KIND_DEVICE)
        phrase_add(&level, " at %s%s", time_words(reading.time_ns).text,
                   scope_phrase(reading.scope).text);
    page_heading(page, STRONG, "%s %s, %s%s%s: %s", verb,
                 moment_phrase(space->process, moment, reading.time_ns).text,
                 contents_phrase(space).text, dropped ? " outside " : "", dropped ?: "",
                 level.text);
    if (!is_left)
        print_reserved(page, space);
    if (room_for(page, space, rows) > SIDE_ROWS)
        print_categories(page, space, &reading);
    print_sites(page, space, &reading, rows);
    if (room_for(page, space, rows) > (page->room.is_brief ? 0 : SIDE_ROWS) &&
        !(is_left && page->room.is_brief))
        print_tensors(page, space, &reading);
}

void print_gpu_sites(struct page *page, const struct process *process)
{
    const struct space *leading = process_leading_space(process);
    for_each_shown_space (space, process)
        if (space_is_gpu(space) && (space == leading || page->room.side_rows))
            print_gpu_reading(page, space, page->filters->at, "Held",
                              space == leading ? MAIN_ROWS : LEFTOVER_ROWS);
}

void print_gpu_leftovers(struct page *page, const struct process *process)
{
    struct phrase freed = {""}, kept = {""}, when = moment_phrase(process, AT_END, UNKNOWN);
    for_each_shown_space (space, process) {
        if (!space_is_gpu(space))
            continue;
        enum leftover leftover = space_leftover(space);
        if (space->is_unmapped && leftover != LEFT_OTHER_SITES)
            continue;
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

/* Sites that are a pool's segments give way to its blocks. */
static void print_own_sites(struct page *page, const struct space *space, struct moment moment,
                            struct reading *reading, size_t rows)
{
    if (rows)
        print_pool_shares(page, space, moment);
    const char *dropped = reading_drop_segments(space, reading);
    if (dropped && reading->bytes && rows)
        page_line(page, "Outside %s:", dropped);
    if (rows && (!dropped || reading->bytes))
        page_sites(page, space, reading, TABLE_OF_LEVELS, rows);
}

void print_host_space(struct page *page, const struct space *space)
{
    size_t rows = host_space_is_main(space) ? MAIN_ROWS : SIDE_ROWS;
    const struct process *process = space->process;
    bool follows_gpu = page->filters->has_at || space->memory == KIND_PINNED;
    struct moment moment = follows_gpu ? page->filters->at : (struct moment){0};
    SCOPED struct reading reading = space_read(space, moment);
    if (moment.kind != MOMENT_PEAK) {
        page_heading(page, STRONG, "%s: %s %s", contents_phrase(space).text,
                     size_words(reading.bytes).text,
                     moment_phrase(process, moment, reading.time_ns).text);
        print_own_sites(page, space, moment, &reading, rows);
        return;
    }
    struct phrase when = moment_phrase(process, AT_END, UNKNOWN);
    enum leftover leftover = space_leftover(space);
    page_heading(
        page, STRONG, "%s: peak %s at %s%s; %s%s", contents_phrase(space).text,
        size_words(reading.bytes).text, time_words(reading.time_ns).text,
        scope_phrase(reading.scope).text, counted_words(space->allocations, "allocation").text,
        leftover == LEFT_NOTHING    ? ", all freed"
        : leftover == LEFT_THE_PEAK ? phrase_of("; the peak is still held %s", when.text).text
                                    : "");
    print_reserved(page, space);
    print_own_sites(page, space, moment, &reading, room_for(page, space, rows));
    if (leftover != LEFT_OTHER_SITES || page->filters->has_at || !room_for(page, space, rows))
        return;
    SCOPED struct reading left = space_read_unfreed(space);
    page_line(page, "Still held %s: %s", when.text, size_words(left.bytes).text);
    /* They would bury the GPU's sections. */
    if (rows <= SIDE_ROWS && !page->filters->top &&
        (page->room.is_brief || space_has_interpreter_leftovers(space)))
        return;
    print_own_sites(page, space, AT_END, &left,
                    room_for(page, space, rows > SIDE_ROWS ? LEFTOVER_ROWS : SIDE_ROWS));
}

void print_growing(struct page *page, const struct process *process)
{
    SCOPED struct leaks leaks = process_leaks(process, false);
    size_t rows = page_rows(page, LEFTOVER_ROWS);
    for_each_shown_space (space, process) {
        size_t count = 0;
        array_for_each (leak, &leaks) {
            if (leak->space != space || count++ >= rows)
                continue;
            if (count == 1)
                page_heading(page, STRONG, "Still growing, %s", title_phrase(space).text);
            page_print(page, PLAIN, GROWING_COLUMN, "%13s/s, %3s %-10s  %s",
                       change_words(leak->per_second).text,
                       process->ended == ENDED_RUNNING ? "now" : "to",
                       size_words(leak->held.bytes).text,
                       stack_summary_in(page->run, space, leak->stack, ROW_COLUMNS));
        }
        page_more(page, count, rows, "more line");
    }
}

void print_totals(struct page *page, const struct process *process)
{
    for_each_shown_space (space, process) {
        SCOPED struct reading totals = space_read_totals(space);
        page_heading(page, STRONG, "Allocated in all, %s: %s in %s", title_phrase(space).text,
                     size_words(totals.bytes).text,
                     counted_words(space->allocations, "block").text);
        page_sites(page, space, &totals, TABLE_OF_LEVELS, MAIN_ROWS);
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
