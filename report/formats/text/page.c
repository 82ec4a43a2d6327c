#include "report/formats/text/page.h"

#include "report/base/message.h"
#include "report/base/unicode.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_LINE_COLUMNS = 6 * PAGE_COLUMNS, BLOCKS_COLUMNS = 12, SITE_COLUMN = 32 };

const struct summary_style page_site_style = {.least_frames = 3,
                                              .columns = PAGE_COLUMNS - SITE_COLUMN};

const enum space_kind kinds_by_interest[KIND_COUNT] = {KIND_POOL,   KIND_DEVICE, KIND_MANAGED,
                                                       KIND_PINNED, KIND_HOST,   KIND_MMAP};

struct page page_begin(FILE *out, struct run *run, const struct filters *filters)
{
    return (struct page){out, run, filters, stream_takes_colour(out), false};
}

/* The bytes that go on a line of `columns`: up to a frame's or clause's end if possible, else a
 * word's. A number stays with its unit. */
static size_t line_length(const char *text, size_t columns)
{
    size_t length = 0, width = 0, word_end = 0, part_end = 0;
    while (text[length]) {
        if (text[length] == ' ' && width > columns / 2 && !isdigit((unsigned char)text[length - 1]))
            word_end = length;
        bool ends_clause =
            width > columns * 3 / 4 && text[length] == ' ' && strchr(",;", text[length - 1]);
        if (ends_clause || starts_with(text + length, SUMMARY_SEPARATOR))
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
    if (page->has_lines)
        fputc('\n', page->out);
}

void page_stack(struct page *page, const char *lead, const struct frame *stack)
{
    size_t indent = printable_width(lead);
    struct summary_style style = {page_site_style.least_frames,
                                  PAGE_COLUMNS - MIN(indent, PAGE_COLUMNS), false};
    page_print(page, PLAIN, indent + 2, "%s%s", lead, stack_summary(page->run, stack, style));
}

size_t page_rows(const struct page *page, size_t usual)
{
    return page->filters->top ? page->filters->top : usual;
}

static struct phrase blocks_phrase(int64_t blocks, enum ranking_form form)
{
    if (blocks == UNKNOWN)
        return phrase_of("or more");
    return phrase_of("%s%s", form == RANKING_OF_CHANGES && blocks > 0 ? "+" : "",
                     counted_words(blocks, "block").text);
}

static struct phrase figures_phrase(int64_t bytes, enum ranking_form form, int64_t whole_bytes)
{
    if (form == RANKING_OF_CHANGES)
        return phrase_of("%13s   ", change_words(bytes).text);
    return phrase_of("%11s %4s", size_words(bytes).text, share_words(bytes, whole_bytes).text);
}

static void print_rows(struct page *page, const struct ranked *rows, size_t count,
                       enum ranking_form form, int64_t whole_bytes)
{
    int width = BLOCKS_COLUMNS;
    for (size_t i = 0; i < count; i++)
        width = MAX(width, (int)strlen(blocks_phrase(rows[i].held.blocks, form).text));
    for (const struct ranked *row = rows; row < rows + count; row++) {
        struct phrase blocks = blocks_phrase(row->held.blocks, form);
        if (row->held.blocks == UNKNOWN || !ends_with(blocks.text, "s"))
            phrase_add(&blocks, " ");
        page_print(page, PLAIN, SITE_COLUMN + width - BLOCKS_COLUMNS + 2, "%s  %*s  %s%s",
                   figures_phrase(row->held.bytes, form, whole_bytes).text, width, blocks.text,
                   row->summary, row->is_estimated ? " (size estimated)" : "");
    }
}

void page_ranking(struct page *page, const struct ranking *ranking, enum ranking_form form,
                  int64_t whole_bytes, size_t rows)
{
    if (!ranking->count)
        return;
    /* Gains come first and losses last; both ends are worth showing. */
    size_t gains = 0;
    while (gains < ranking->count && ranking->items[gains].held.bytes > 0)
        gains++;
    size_t first = MIN(gains, rows), last = MIN(ranking->count - gains, rows);
    /* Sites too small to matter give way, unless their number was asked for. */
    while (!page->filters->top && form == RANKING_OF_LEVELS && gains > rows && first > 3 &&
           ranking->items[first - 1].held.bytes < whole_bytes / 200)
        first--;
    size_t others = ranking->count - first - last;
    if (others == 1 && !page->filters->top) {
        first++;
        others = 0;
    }
    print_rows(page, ranking->items, first, form, whole_bytes);
    int64_t other_bytes = 0;
    for (size_t i = first; i < first + others; i++)
        other_bytes += ranking->items[i].held.bytes;
    if (others)
        page_print(page, PLAIN, SITE_COLUMN, "%s  %*s  in %s",
                   figures_phrase(other_bytes, form, whole_bytes).text, BLOCKS_COLUMNS, "",
                   counted_words((int64_t)others, "other site").text);
    print_rows(page, ranking->items + first + others, last, form, whole_bytes);
}

void page_sites(struct page *page, const struct space *space, const struct reading *reading,
                enum ranking_form form, size_t rows)
{
    SCOPED struct ranking ranking = {0};
    ranking_add(&ranking, space, reading, page_site_style);
    ranking_finish(&ranking);
    page_ranking(page, &ranking, form, reading->bytes, rows);
    int64_t ignored_bytes = reading_ignored_bytes(space, reading);
    if (ignored_bytes)
        page_print(page, PLAIN, SITE_COLUMN, "%s  %*s  in sites left out by --ignore",
                   figures_phrase(ignored_bytes, form, reading->bytes).text, BLOCKS_COLUMNS, "");
    if (reading->omitted_bytes)
        page_line(page, "Sites that held %s or less then are not on record.",
                  size_words(reading->omitted_bytes).text);
}
