#include "report/formats/text/page.h"

#include "report/base/message.h"
#include "report/base/unicode.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum {
    MAX_LINE_COLUMNS = 6 * PAGE_COLUMNS,
    BLOCKS_COLUMNS = 12,
    SITE_COLUMN = 32,
    OWNER_COLUMN = 13
};

struct page page_begin(FILE *out, struct run *run, const struct filters *filters)
{
    return (struct page){out, run, filters, stream_takes_colour(out),
                         .room = {false, SIZE_MAX, SIZE_MAX, SIZE_MAX, false}};
}

size_t page_rows(const struct page *page, size_t usual)
{
    return filters_rows(page->filters, MIN(usual, page->room.rows));
}

/* The bytes that go on a line of `columns`: up to a frame's or clause's end if possible, else a
 * word's. A number stays with its unit. */
static size_t line_length(const char *text, size_t columns)
{
    static const char *const frame_starts[] = {SUMMARY_SEPARATOR, " via ", " > ", NULL};
    size_t length = 0, width = 0, word_end = 0, part_end = 0;
    while (text[length]) {
        if (text[length] == ' ' && width > columns / 2 && !isdigit((unsigned char)text[length - 1]))
            word_end = length;
        bool ends_clause =
            width > columns * 3 / 4 && text[length] == ' ' && strchr(",;", text[length - 1]);
        if (ends_clause || starts_with_any(text + length, frame_starts))
            part_end = length;
        size_t bytes;
        width += character_width(text + length, &bytes);
        if (width > columns)
            return part_end ? part_end : word_end ? word_end : length;
        length += MAX(bytes, 1);
    }
    return length;
}

void page_print(struct page *page, enum emphasis emphasis, size_t indent, const char *format, ...)
{
    char raw[4 * MAX_LINE_COLUMNS + 8], text[sizeof raw];
    PRINT_ARGUMENTS(raw, sizeof raw, format);
    printable_copy(raw, MAX_LINE_COLUMNS, text, sizeof text);

    static const char *const colours[] = {[STRONG] = "\033[1m", [ALARM] = "\033[1;31m"};
    const char *colour = page->has_colour ? colours[emphasis] : NULL;
    progress_clear();
    size_t margin = 0;
    for (const char *rest = text; *rest; margin = MIN(indent, PAGE_COLUMNS / 2)) {
        size_t length = line_length(rest, PAGE_COLUMNS - margin), shown = length;
        while (shown && rest[shown - 1] == ' ')
            shown--;
        fprintf(page->out, "%*s%s%.*s%s\n", (int)margin, "", colour ? colour : "", (int)shown, rest,
                colour ? "\033[0m" : "");
        rest += length + strspn(rest + length, " ");
    }
    page->has_lines = true;
}

void page_space(struct page *page)
{
    if (page->has_lines && !page->is_joined)
        fputc('\n', page->out);
}

void page_stack(struct page *page, const char *lead, const struct frame *stack)
{
    size_t indent = printable_width(lead);
    size_t columns = PAGE_COLUMNS - MIN(indent, PAGE_COLUMNS);
    page_print(page, PLAIN, indent + 2, "%s%s", lead, stack_summary(page->run, stack, columns));
}

void page_share(struct page *page, int64_t bytes, const char *owner)
{
    page_print(page, PLAIN, OWNER_COLUMN, "%11s  %s", size_words(bytes).text, owner);
}

void page_more(struct page *page, size_t count, size_t shown, const char *noun)
{
    if (count > shown)
        page_line(page, "and %s", counted_words((int64_t)(count - shown), noun).text);
}

void page_finding(struct page *page, const struct finding *finding)
{
    page_heading(page, ALARM, "%s", finding_heading(finding));
    page_print(page, PLAIN, PAGE_INDENT, "   %s", finding->evidence);
    int width = 0;
    for (size_t i = 0; i < finding->line_count; i++)
        width = MAX(width, (int)strlen(finding->lines[i].lead));
    for (size_t i = 0; i < finding->line_count; i++)
        page_print(page, PLAIN, 2 * PAGE_INDENT + width + 4, "      %*s  %s", width,
                   finding->lines[i].lead, finding->lines[i].summary);
    page_print(page, STRONG, PAGE_INDENT, "   %s", finding->next_step);
}

void page_remark(struct page *page, const struct remark *remark)
{
    if (remark->is_alarming)
        page_print(page, ALARM, PAGE_INDENT, "   %s", remark->text);
    else
        page_line(page, "%s", remark->text);
}

void page_remarks(struct page *page, struct subject subject)
{
    SCOPED struct remarks remarks = subject_remarks(subject);
    array_for_each (remark, &remarks)
        page_remark(page, remark);
}

static struct phrase blocks_phrase(int64_t blocks, enum table_form form)
{
    if (blocks == UNKNOWN)
        return phrase_of("or more");
    return phrase_of("%s%s", form == TABLE_OF_CHANGES && blocks > 0 ? "+" : "",
                     counted_words(blocks, "block").text);
}

static struct phrase figures_phrase(const struct site_table *table, int64_t bytes)
{
    if (table->form == TABLE_OF_CHANGES)
        return phrase_of("%13s   ", change_words(bytes).text);
    return phrase_of("%11s %4s", size_words(bytes).text,
                     share_words(bytes, table->whole_bytes).text);
}

static void print_rows(struct page *page, const struct site_table *table, size_t first, size_t end)
{
    int width = BLOCKS_COLUMNS;
    for (size_t i = first; i < end; i++)
        width =
            MAX(width, (int)strlen(blocks_phrase(table->rows[i].held.blocks, table->form).text));
    for (size_t i = first; i < end; i++) {
        const struct ranked *row = &table->rows[i];
        struct phrase blocks = blocks_phrase(row->held.blocks, table->form);
        if (row->held.blocks == UNKNOWN || !ends_with(blocks.text, "s"))
            phrase_add(&blocks, " ");
        page_print(page, PLAIN, SITE_COLUMN + width - BLOCKS_COLUMNS + 2, "%s  %*s  %s%s",
                   figures_phrase(table, row->held.bytes).text, width, blocks.text, row->summary,
                   row->is_estimated ? " (size estimated)" : "");
    }
}

static void print_rest(struct page *page, const struct site_table *table, int64_t bytes,
                       const char *sites)
{
    page_print(page, PLAIN, SITE_COLUMN, "%s  %*s  in %s", figures_phrase(table, bytes).text,
               BLOCKS_COLUMNS, "", sites);
}

void page_table(struct page *page, const struct site_table *table)
{
    print_rows(page, table, 0, table->gains);
    if (table->others)
        print_rest(page, table, table->other_bytes,
                   counted_words((int64_t)table->others, "other site").text);
    print_rows(page, table, table->gains, table->count);
    if (table->ignored_bytes)
        print_rest(page, table, table->ignored_bytes, "sites left out by --ignore");
    if (table->omitted_bytes)
        page_line(page, "Sites that held %s or less then are not on record.",
                  size_words(table->omitted_bytes).text);
}

void page_sites(struct page *page, const struct space *space, const struct reading *reading,
                enum table_form form, size_t usual)
{
    struct site_table table =
        reading_table(space, reading, form, page->filters, MIN(usual, page->room.rows));
    page_table(page, &table);
}
