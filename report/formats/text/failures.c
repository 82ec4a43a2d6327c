/* The out-of-memory post-mortem, and errors. */
#include "report/formats/text/sections.h"

#include "report/view/devices.h"

#include <ctype.h>
#include <inttypes.h>

enum { USUAL_BLOCKS = 3, USUAL_ERRORS = 4 };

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

static void print_post_mortem(struct page *page, const struct process *process,
                              const struct oom_story *story)
{
    const struct oom *oom = story->fatal;
    page_heading(page, ALARM, "Out of memory at %s%s: %s", time_words(oom->time_ns).text,
                 scope_phrase(process_scope_path(process, oom->scope)).text,
                 request_phrase(process, oom).text);
    page_stack(page, "   ", oom->stack);
    page_findings(page, (struct subject){ABOUT_OOM, page->filters, process, .oom = oom});
    if (story->is_held_as_shown) {
        page_line(page, "GPU %d was held as shown above.", oom->device);
    } else if (story->holders.shares.count) {
        page_line(page, "GPU %d was then held by:", oom->device);
        print_shares(page, process, &story->holders);
    }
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
    struct phrase title = name_words(error_kind_name(error->kind));
    *title.text = (char)toupper(*title.text);
    struct phrase what =
        phrase_of("%s%s", error->call ? error->call : "", error->call ? " of " : "");
    bool is_access = error->kind == ERROR_USE_AFTER_FREE || error->kind == ERROR_OUT_OF_BOUNDS;
    if (is_access && error->bytes > 0)
        phrase_add(&what, "%s at ", counted_words(error->bytes, "byte").text);
    phrase_add(&what, "0x%" PRIx64, (uint64_t)error->address);
    if (error->block_bytes > 0 && error->block_address != UNKNOWN &&
        error->block_address != error->address)
        phrase_add(&what, ", offset %s", count_words(error->address - error->block_address).text);
    if (error->block_bytes > 0)
        phrase_add(&what, ", block of %s",
                   is_access ? counted_words(error->block_bytes, "byte").text
                             : size_words(error->block_bytes).text);
    if (error->count > 1)
        phrase_add(&what, " (%s)", counted_words(error->count, "time").text);
    page_heading(page, ALARM, "%s at %s: %s", title.text, time_words(error->time_ns).text,
                 what.text);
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
