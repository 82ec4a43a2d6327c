/* The out-of-memory post-mortem, and errors. */
#include "report/formats/text/sections.h"

#include "report/analysis/category.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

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

static bool read_alike(const struct share *a, const struct share *b)
{
    return strcmp(a->owner, b->owner) == 0 &&
           strcmp(size_words(a->bytes).text, size_words(b->bytes).text) == 0;
}

static void print_holders(struct page *page, const struct process *process, const struct oom *oom)
{
    SCOPED struct breakdown then = oom_breakdown(process, oom);
    if (oom->kind == KIND_PINNED || then.held_bytes == UNKNOWN ||
        page->filters->at.kind == MOMENT_OOM)
        return;
    SCOPED struct breakdown above = device_breakdown(process, oom->device, page->filters->at);
    bool is_same = then.shares.count == above.shares.count;
    for (size_t i = 0; is_same && i < then.shares.count; i++)
        is_same = read_alike(&then.shares.items[i], &above.shares.items[i]);
    if (is_same) {
        page_line(page, "GPU %d was held as shown above.", oom->device);
        return;
    }
    page_line(page, "GPU %d was then held by:", oom->device);
    print_shares(page, &then);
}

/* Tells a pool's fragmentation from its being full. */
static void print_verdict(struct page *page, const struct oom *oom)
{
    if (!oom->pool || !oom_has_size(oom) || oom->reserved_bytes < 0 || oom->live_bytes < 0)
        return;
    bool is_torch = strcmp(oom->pool, TORCH_POOL) == 0;
    uint64_t unused = MAX(oom->reserved_bytes - oom->live_bytes, 0), room = MAX(oom->free_bytes, 0);
    /* PyTorch rounds a segment up, by this much at most. */
    uint64_t rounding = 20 << 20;
    if (is_torch && room > rounding && room - rounding >= oom->requested_bytes)
        page_line(
            page,
            "The GPU had room, so a limit such as torch's memory fraction may have refused it.");
    else if (oom->largest_gap_bytes >= 0 &&
             (uint64_t)oom->largest_gap_bytes >= oom->requested_bytes)
        page_line(page,
                  "That gap was large enough, but may belong to another stream or size class.");
    else if (unused + room >= oom->requested_bytes && unused)
        page_line(page,
                  "Fragmentation: its cache had %s unused, which with the %s free would be enough, "
                  "but is in pieces%s",
                  size_words((int64_t)unused).text, size_words((int64_t)room).text,
                  is_torch ? "; try PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True" : ".");
    else if (oom->free_bytes >= 0)
        page_line(page,
                  "Not fragmentation: its unused cache, %s, and the free memory together were too "
                  "little.",
                  size_words((int64_t)unused).text);
}

static void print_post_mortem(struct page *page, const struct process *process,
                              const struct oom *oom)
{
    page_heading(page, ALARM, "Out of memory at %s%s: %s", time_words(oom->time_ns).text,
                 scope_phrase(process_scope_path(process, oom->scope)).text,
                 request_phrase(process, oom).text);
    page_stack(page, "   ", oom->stack);
    print_verdict(page, oom);
    print_holders(page, process, oom);
    if (oom->largest_blocks.count)
        page_line(page, "The largest blocks, and their ages:");
    for (size_t i = 0; i < oom->largest_blocks.count && i < page_rows(page, USUAL_BLOCKS); i++) {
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
    const struct oom *fatal = NULL, *recovered = NULL;
    int64_t fatal_count = 0, recovered_count = 0;
    int64_t attempts = 0; /* the driver's refusals just before, on one thread and device */
    array_for_each (oom, &process->ooms) {
        if (!filters_admit_oom(page->filters, process, oom))
            continue;
        if (oom->is_recovered) {
            recovered = oom;
            recovered_count++;
            attempts = 0;
            continue;
        }
        if (fatal && (fatal->thread != oom->thread || fatal->device != oom->device))
            attempts = 0;
        /* A pool asks the driver before it gives up, which is one failure to its user. */
        fatal_count += oom->pool ? 1 - attempts : 1;
        attempts = oom->pool ? 0 : attempts + 1;
        fatal = oom;
    }
    if (fatal) {
        print_post_mortem(page, process, fatal);
        if (fatal_count > 1)
            page_line(page, "Also on record: %" PRId64 " earlier.", fatal_count - 1);
        if (recovered_count)
            page_line(page, "Also on record: %" PRId64 " that a retry recovered.", recovered_count);
    } else if (recovered) {
        page_heading(page, STRONG, "Out of memory, and recovered by a retry%s at %s%s: %s",
                     recovered_count > 1
                         ? phrase_of(", %" PRId64 " times; last", recovered_count).text
                         : ",",
                     time_words(recovered->time_ns).text,
                     scope_phrase(process_scope_path(process, recovered->scope)).text,
                     request_phrase(process, recovered).text);
        page_stack(page, "   ", recovered->stack);
    }
}

static void print_error(struct page *page, const struct error *error)
{
    static const char *const titles[ERROR_KIND_COUNT] = {
        [ERROR_DOUBLE_FREE] = "Double free",         [ERROR_INVALID_FREE] = "Invalid free",
        [ERROR_MISMATCHED_FREE] = "Mismatched free", [ERROR_USE_AFTER_FREE] = "Use after free",
        [ERROR_OUT_OF_BOUNDS] = "Out of bounds",
    };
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
    page_heading(page, ALARM, "%s at %s: %s", titles[error->kind], time_words(error->time_ns).text,
                 what.text);
    page_stack(page, "   called by     ", error->stack);
    if (error->allocation_stack)
        page_stack(page, "   allocated by  ", error->allocation_stack);
    if (error->free_stack)
        page_stack(page, "   freed by      ", error->free_stack);
}

void print_errors(struct page *page, const struct process *process)
{
    size_t rows = page_rows(page, USUAL_ERRORS);
    for (size_t i = 0; i < process->errors.count && i < rows; i++)
        print_error(page, &process->errors.items[i]);
    if (process->errors.count > rows)
        page_line(page, "and errors at %s",
                  counted_words((int64_t)(process->errors.count - rows), "more site").text);
}
