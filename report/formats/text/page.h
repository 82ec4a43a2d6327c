/* Lines and tables of sites, 100 columns wide, for the text report, `check` and `diff`. Whatever is
 * printed here is escaped for a terminal. One thread. */
#pragma once

#include "report/findings/findings.h"
#include "report/view/phrases.h"
#include "report/view/ranking.h"
#include "report/view/remarks.h"

#include <stdio.h>

enum { PAGE_COLUMNS = 100, PAGE_INDENT = 3 };

/* What a report that must be short still has room for. */
struct room {
    bool is_brief;         /* it leaves out whatever is not needed first */
    size_t findings, rows; /* the most of each, in any one list */
    size_t side_rows;      /* for all but the leading GPU and space */
    bool is_exit;          /* the host has one section */
};

struct page {
    FILE *out;
    struct run *run;
    const struct filters *filters;
    bool has_colour, has_lines;
    struct room room;
    bool is_joined; /* a heading has no empty line before it */
};

struct page page_begin(FILE *out, struct run *run, const struct filters *filters);

/* --top, or else as many of `usual` as there is room for. */
size_t page_rows(const struct page *page, size_t usual);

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
/* One row of a breakdown. */
void page_share(struct page *page, int64_t bytes, const char *owner);
/* "and 3 more sites", for the `noun` "more site"; nothing unless `count` is above `shown`. */
void page_more(struct page *page, size_t count, size_t shown, const char *noun);
void page_finding(struct page *page, const struct finding *finding);
void page_remark(struct page *page, const struct remark *remark);
void page_remarks(struct page *page, struct subject subject);

void page_table(struct page *page, const struct site_table *table);
/* The table of a reading, with --top rows or else about `usual`. */
void page_sites(struct page *page, const struct space *space, const struct reading *reading,
                enum table_form form, size_t usual);
