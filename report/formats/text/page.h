/* Lines and tables of sites, 100 columns wide, for the text report, `check` and `diff`. Whatever is
 * printed here is escaped for a terminal. One thread. */
#pragma once

#include "report/analysis/filters.h"
#include "report/analysis/ranking.h"
#include "report/base/words.h"
#include "report/formats/phrases.h"

#include <stdio.h>

enum { PAGE_COLUMNS = 100, PAGE_INDENT = 3 };

struct page {
    FILE *out;
    struct run *run;
    const struct filters *filters;
    bool has_colour, has_lines;
};

/* The order in which kinds are shown. */
extern const enum space_kind kinds_by_interest[KIND_COUNT];

struct page page_begin(FILE *out, struct run *run, const struct filters *filters);

enum emphasis { PLAIN, STRONG, ALARM };
/* A long line wraps, and goes on at column `indent`. */
__attribute__((format(printf, 4, 5))) void page_print(struct page *page, enum emphasis emphasis,
                                                      size_t indent, const char *format, ...);
/* Begins a section. */
#define page_heading(page, emphasis, ...) \
    (page_space(page), page_print(page, emphasis, PAGE_INDENT, __VA_ARGS__))
#define page_line(page, format, ...) \
    page_print(page, PLAIN, 2 * PAGE_INDENT, "   " format, ##__VA_ARGS__)
/* An empty line, except at the top. */
void page_space(struct page *page);
/* `lead`, then as much of a stack as fits. */
void page_stack(struct page *page, const char *lead, const struct frame *stack);

/* --top, or else `usual`. */
size_t page_rows(const struct page *page, size_t usual);
/* The style that fills a row of page_ranking. */
extern const struct summary_style page_site_style;

enum ranking_form { RANKING_OF_LEVELS, RANKING_OF_CHANGES };
/* The first rows of a finished ranking, and one line for the rest. Shares are of `whole_bytes`. */
void page_ranking(struct page *page, const struct ranking *ranking, enum ranking_form form,
                  int64_t whole_bytes, size_t rows);
/* The same for one reading, with what it leaves out. */
void page_sites(struct page *page, const struct space *space, const struct reading *reading,
                enum ranking_form form, size_t rows);
