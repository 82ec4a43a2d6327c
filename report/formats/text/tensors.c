/* What tensors are, and who holds them. */
#include "report/formats/text/sections.h"

#include "report/analysis/category.h"
#include "report/view/holders.h"
#include "report/view/tensors.h"

#include <sys/param.h>

enum { TENSOR_ROWS = 8, HOLDER_ROWS = 6, BRIEF_ROWS = 3, TEXT_COLUMN = 18, SMALL_SHARE = 200 };

void print_categories(struct page *page, const struct space *space, const struct reading *reading)
{
    struct categories categories = reading_categories(space, reading);
    struct phrase lists[2] = {{""}, {""}};
    for (int i = 0; categories.are_known && i < CATEGORY_COUNT; i++) {
        enum site_tag tag = categories_in_order[i];
        if (categories.bytes[tag])
            phrase_list(
                &lists[categories.inferred >> tag & 1],
                phrase_of("%s %s", site_tag_category(tag), size_words(categories.bytes[tag]).text)
                    .text);
    }
    if (*lists[0].text)
        page_line(page, "By category: %s%s%s", lists[0].text, *lists[1].text ? "; inferred: " : "",
                  lists[1].text);
    else if (*lists[1].text)
        page_line(page, "By category (inferred): %s", lists[1].text);
}

static void print_share(struct page *page, int64_t bytes, int64_t whole, const char *text)
{
    page_print(page, PLAIN, TEXT_COLUMN + 2, "%11s %4s  %s", size_words(bytes).text,
               share_words(bytes, whole).text, text);
}

/* Whether the row at `place` is still worth a line. */
static bool has_room(const struct page *page, size_t place, size_t usual, int64_t bytes,
                     int64_t whole)
{
    return place < page_rows(page, page->room.is_brief ? BRIEF_ROWS : usual) &&
           (page->filters->top || bytes >= whole / SMALL_SHARE);
}

void print_tensors(struct page *page, const struct space *space, const struct reading *reading)
{
    SCOPED struct tensor_groups groups =
        reading_tensor_groups(space, reading, !page->room.is_brief);
    if (!groups.count)
        return;
    int64_t whole = reading->tensors->bytes;
    if (reading_lists_its_tensors(reading))
        page_line(page, "The largest tensors:");
    else
        page_line(page, "The largest tensors at %s, when they were last listed and held %s:",
                  time_words(reading->tensors->time_ns).text, size_words(whole).text);
    array_for_each (group, &groups) {
        if (!has_room(page, group - groups.items, TENSOR_ROWS, group->held.bytes, whole))
            break;
        print_share(page, group->held.bytes, whole, tensor_group_phrase(group).text);
        if (!page->room.is_brief)
            page_print(page, PLAIN, TEXT_COLUMN + 4, "%*s%s", TEXT_COLUMN + 2, "", group->summary);
    }
}

void print_holders(struct page *page, const struct process *process)
{
    const struct holder_search *search = process_telling_search(process);
    if (!search || !search->bytes || page->filters->spaces.count)
        return;
    page_heading(page, STRONG, "Who held the %s of tensors %s", size_words(search->bytes).text,
                 search_moment_phrase(search).text);
    int64_t other_bytes = 0;
    size_t shown = 0;
    const struct holder *unexplained = NULL;
    array_for_each (holder, &search->holders) {
        if (holder->kind == HOLDER_UNEXPLAINED)
            unexplained = holder;
        else if (holder->kind != HOLDER_OTHERS &&
                 has_room(page, shown++, HOLDER_ROWS, holder->held.bytes, search->bytes))
            print_share(page, holder->held.bytes, search->bytes, holder_phrase(holder).text);
        else
            other_bytes += holder->held.bytes;
    }
    if (other_bytes)
        print_share(page, other_bytes, search->bytes, "other paths");
    if (unexplained)
        print_share(page, unexplained->held.bytes, search->bytes, holder_phrase(unexplained).text);
    if (search_remark(search))
        page_line(page, "%s", search_remark(search));
}
