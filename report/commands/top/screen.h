/* Lays a view out as lines of text. One thread. */
#pragma once

#include "report/commands/top/live.h"
#include "report/commands/top/terminal.h"

struct screen_style {
    struct terminal_size size;
    bool has_colour;
    bool is_live;        /* it fills the size, and its last line names the keys */
    size_t top;          /* the most sites in each list; 0: as many as fit */
    const char *trouble; /* why the view is not the latest; may be NULL */
};

/* Free the result. No line is wider than the size, nor are there more lines. */
char *screen_render(const struct live_view *view, struct screen_style style);
