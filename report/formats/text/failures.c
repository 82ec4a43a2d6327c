/* The out-of-memory post-mortem, and errors. */
#include "report/formats/text/sections.h"

#include "report/analysis/ooms.h"
#include "report/analysis/pools.h"
#include "report/view/devices.h"
#include "report/view/errors.h"
#include "report/view/spaces.h"

#include <inttypes.h>

enum { USUAL_SITES = 5, USUAL_BLOCKS = 3, USUAL_ERRORS = 4 };

static struct phrase request_phrase(const struct process *process, const struct oom *oom)
{
    struct phrase phrase = oom_phrase(oom);
    if (oom->kind == KIND_PINNED || oom->kind == KIND_MANAGED)
        phrase_add(&phrase, " of %s memory", space_kind_name(oom->kind));
    else if (oom->device != NO_DEVICE && process->devices.count != 1)
        phrase_add(&phrase, " on GPU %d", oom->device);
    if (oom->free_bytes != UNKNOWN && oom->kind != KIND_PINNED)
        phrase_add(&phrase, "; %s free", size_words(oom->free_bytes).text);
    if (oom->largest_gap_bytes != UNKNOWN && oom->pool)
        phrase_add(&phrase, "%s largest gap in its cache %s",
                   oom->free_bytes == UNKNOWN ? ";" : ",", size_words(oom->largest_gap_bytes).text);
    return phrase;
}

static void print_oom_sites(struct page *page, const struct process *process, const struct oom *oom)
{
    const struct space *space = oom_space(process, oom);
    if (!space || oom->mark == NO_MARK || page->filters->at.kind == MOMENT_OOM)
        return;
    array_for_each (backing, &process->backings) {
        if (backing->space != space || !backing->pool->is_selected)
            continue;
        SCOPED struct reading blocks = space_read_mark(backing->pool, oom->mark);
        if (blocks.bytes)
            page_line(page, "Held then, in %s:", pool_blocks_words(backing->pool));
        page_sites(page, backing->pool, &blocks, TABLE_OF_LEVELS, USUAL_SITES);
    }
    SCOPED struct reading reading = space_read_mark(space, oom->mark);
    const char *dropped = reading_drop_segments(space, &reading);
    if (reading.bytes)
        page_line(page, "Held then%s%s, by site:", dropped ? " outside " : "", dropped ?: "");
    page_sites(page, space, &reading, TABLE_OF_LEVELS, USUAL_SITES);
}

static void print_post_mortem(struct page *page, const struct process *process,
                              const struct oom_story *story)
{
    const struct oom *oom = story->fatal;
    page_heading(page, ALARM, "Out of memory at %s%s: %s", time_words(oom->time_ns).text,
                 scope_phrase(process_scope_path(process, oom->scope)).text,
                 request_phrase(process, oom).text);
    page_line(page, "%s", stack_summary_in(page->run, oom_space(process, oom), oom->stack, 90));
    if (page->room.is_brief)
        return;
    if (story->is_held_as_shown) {
        page_line(page, "GPU %d was held as shown above.", oom->device);
    } else if (story->holders.shares.count) {
        page_line(page, "GPU %d was then held by:", oom->device);
        print_shares(page, process, &story->holders);
    }
    print_oom_sites(page, process, oom);
    if (oom->largest_blocks.count)
        page_line(page, "The largest blocks, and their ages:");
    for (size_t i = 0;
         i < oom->largest_blocks.count && i < filters_rows(page->filters, USUAL_BLOCKS); i++) {
        const struct oom_block *block = &oom->largest_blocks.items[i];
        page_stack(page,
                   phrase_of("%11s  %13s old  ", size_words(block->bytes).text,
                             time_words(oom_block_age(oom, block)).text)
                       .text,
                   block->stack);
    }
}

void print_ooms(struct page *page, const struct process *process)
{
    SCOPED struct oom_story story = oom_story(process, page->filters);
    const struct oom *recovered = story.recovered;
    /* A finding has told of it. */
    if (page->room.is_brief && process_final_oom(process))
        return;
    if (story.fatal) {
        print_post_mortem(page, process, &story);
        if (story.fatal_count > 1)
            page_line(page, "Also on record: %" PRId64 " earlier.", story.fatal_count - 1);
        if (recovered)
            page_line(page, "Also on record: %" PRId64 " that a retry recovered.",
                      story.recovered_count);
    } else if (recovered) {
        page_heading(page, STRONG, "Out of memory, and recovered by a retry%s at %s%s: %s",
                     story.recovered_count > 1
                         ? phrase_of(", %" PRId64 " times; last", story.recovered_count).text
                         : ",",
                     time_words(recovered->time_ns).text,
                     scope_phrase(process_scope_path(process, recovered->scope)).text,
                     request_phrase(process, recovered).text);
        page_stack(page, "   ", recovered->stack);
    }
}

static void print_error(struct page *page, const struct error *error)
{
    page_heading(page, ALARM, "%s at %s: %s", error_title(error).text,
                 time_words(error->time_ns).text, error_phrase(error).text);
    page_stack(page, "   called by     ", error->stack);
    if (error->allocation_stack)
        page_stack(page, "   allocated by  ", error->allocation_stack);
    if (error->free_stack)
        page_stack(page, "   freed by      ", error->free_stack);
}

void print_errors(struct page *page, const struct process *process)
{
    size_t rows = filters_rows(page->filters, USUAL_ERRORS);
    for (size_t i = 0; i < process->errors.count && i < rows; i++)
        print_error(page, &process->errors.items[i]);
    if (process->errors.count > rows)
        page_line(page, "and errors at %s",
                  counted_words((int64_t)(process->errors.count - rows), "more site").text);
}
