/* Folded stacks, for flame graph tools: "main;load;read 4096", root first, one stack a line. */
#include "report/formats/formats.h"

#include "report/analysis/fold.h"
#include "report/base/message.h"
#include "report/view/phrases.h"
#include "report/view/sites.h"

#include <inttypes.h>
#include <string.h>

struct line {
    char *frames;
    int64_t bytes;
};

struct folding {
    struct run *run;
    bool names_processes, names_spaces; /* as the outermost frames, where there are several */
    ARRAY(struct line) lines;
    ARRAY(char) text;
    struct table printables;
};

/* The format has no quoting, so a separator in a name is escaped as control characters are. */
static void add_frame(struct folding *folding, const char *name)
{
    void **shown = table_place_of(&folding->printables, (uintptr_t)name);
    if (!*shown)
        *shown = (void *)printable(folding->run, name);
    if (folding->text.count)
        array_push(&folding->text, ';');
    for (const char *next = *shown; *next; next++) {
        if (*next != ';')
            array_push(&folding->text, *next);
        else
            for (const char *escape = "\\x3b"; *escape; escape++)
                array_push(&folding->text, *escape);
    }
}

static void begin_line(struct folding *folding, const struct space *space, const char *process)
{
    folding->text.count = 0;
    if (folding->names_processes)
        add_frame(folding, process);
    if (folding->names_spaces)
        add_frame(folding, space->name);
}

static void end_line(struct folding *folding, int64_t bytes)
{
    array_push(&folding->text, '\0');
    array_push(&folding->lines,
               {arena_copy(&folding->run->arena, folding->text.items, folding->text.count), bytes});
}

static void add_space(struct folding *folding, const struct space *space,
                      const struct filters *filters)
{
    const char *process = process_label(space->process);
    int64_t unlisted_bytes;
    SCOPED struct listed_sites sites = list_weighed_sites(space, filters, &unlisted_bytes);
    SCOPED struct folded_stack stack = {0};
    /* Readers take no negative figure, so --since lists only the sites that gained. */
    for (size_t i = 0; i < sites.count && sites.items[i].weight > 0; i++) {
        progress_show("naming sites", i, sites.count);
        begin_line(folding, space, process);
        stack_fold(space->sites.items[sites.items[i].id].stack, &stack);
        for (size_t left = stack.count; left--;)
            add_frame(folding, symbol_label(stack.items[left]));
        if (!stack.count)
            add_frame(folding, NO_STACK);
        end_line(folding, sites.items[i].weight);
    }
    if (unlisted_bytes > 0) {
        begin_line(folding, space, process);
        add_frame(folding, SMALLER_SITES);
        end_line(folding, unlisted_bytes);
    }
}

ORDER(by_frames, struct line, strcmp(x->frames, y->frames));

void write_folded(FILE *out, struct run *run, const struct filters *filters)
{
    filters_select_one_kind(filters, run);
    struct folding folding = {.run = run};
    SCOPED ARRAY(const struct space *) spaces = { 0 };
    run_for_each_process (process, run)
        array_for_each (space, &process->spaces)
            if (space->is_selected)
                array_push(&spaces, space);
    array_for_each (space, &spaces) {
        folding.names_processes |= (*space)->process != spaces.items[0]->process;
        folding.names_spaces |= (*space)->name != spaces.items[0]->name;
    }
    array_for_each (space, &spaces)
        add_space(&folding, *space, filters);

    array_sort(&folding.lines, by_frames);
    array_for_each (line, &folding.lines) {
        if (line + 1 < folding.lines.items + folding.lines.count && by_frames(line, line + 1) == 0)
            line[1].bytes += line->bytes;
        else
            fprintf(out, "%s %" PRId64 "\n", line->frames, line->bytes);
    }
    free(folding.lines.items);
    free(folding.text.items);
    free(folding.printables.slots);
}
