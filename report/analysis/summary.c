/* The trails of all stacks form a tree. Where two large branches part, both show that frame. */
#include "report/analysis/summary.h"

#include "report/analysis/filters.h"
#include "report/analysis/fold.h"
#include "report/analysis/trail.h"
#include "report/base/message.h"
#include "report/base/unicode.h"
#include "report/base/words.h"

#include <string.h>
#include <sys/param.h>

/* A caller is large from these shares of the whole, or of its line. A library's inner paths mean
 * less to its user, so they must be larger. */
enum { CALLER_SHARE = 50, LINE_SHARE = 10, LIBRARY_SHARE = 25 };
enum { LEAST_FRAMES = 3, MOST_RIVALS = 256 };

struct path {
    struct trail trail;
    struct weighed_stack *stack;
    uint64_t telling, exact; /* a bit for each step: it is shown; with its exact label */
    uint64_t key;            /* what it is being sorted by */
};

struct branch {
    struct path *first, *end;
    int64_t weight;
};

NAMED_ARRAY(branches, struct branch);

enum part { LIBRARY_PART, OWN_PART };

/* The place of a part's step at some depth, or MAX_STEPS past its end. */
static size_t place_of(const struct trail *trail, enum part part, size_t depth)
{
    size_t place = part == OWN_PART ? trail->own + depth : depth;
    return place < (part == OWN_PART ? trail->steps.count : trail->own) ? place : MAX_STEPS;
}

static const char *label_at(const struct path *path, size_t place, bool is_exact)
{
    if (place == MAX_STEPS)
        return NULL;
    struct symbol *symbol = path->trail.steps.items[place];
    return is_exact ? symbol_exact_label(symbol) : symbol_label(symbol);
}

ORDER(by_key, struct path, RISING(key));

/* The branches that have one key each and are not lighter than `least`. */
static struct branches split_by_key(struct branch whole, int64_t least)
{
    struct branches branches = {0};
    bool is_mixed = false;
    for (struct path *path = whole.first; path < whole.end; path++)
        is_mixed |= path->key != whole.first->key;
    if (is_mixed)
        qsort(whole.first, whole.end - whole.first, sizeof *whole.first, by_key);
    for (struct path *first = whole.first, *end; first < whole.end; first = end) {
        int64_t weight = 0;
        for (end = first; end < whole.end && end->key == first->key; end++)
            weight += llabs(end->stack->weight);
        if (weight >= least)
            array_push(&branches, {first, end, weight});
    }
    return branches;
}

/* Marks the step at which the large branches of `whole` part, and returns them. */
static struct branches mark_fork(struct branch whole, enum part part, size_t depth, int64_t least)
{
    for (struct path *path = whole.first; path < whole.end; path++)
        path->key = (uintptr_t)label_at(path, place_of(&path->trail, part, depth), true);
    struct branches branches = split_by_key(whole, least);
    SCOPED struct table labels = {0}, shared = {0};
    for (size_t i = 0; branches.count > 1 && i < branches.count; i++) {
        const struct path *path = branches.items[i].first;
        uintptr_t label = (uintptr_t)label_at(path, place_of(&path->trail, part, depth), false);
        if (!table_add(&labels, label))
            table_add(&shared, label);
    }
    for (size_t i = 0; branches.count > 1 && i < branches.count; i++) {
        for (struct path *path = branches.items[i].first; path < branches.items[i].end; path++) {
            size_t place = place_of(&path->trail, part, depth);
            if (place == MAX_STEPS)
                continue;
            path->telling |= UINT64_C(1) << place;
            if (*table_place_of(&shared, (uintptr_t)label_at(path, place, false)))
                path->exact |= UINT64_C(1) << place;
        }
    }
    return branches;
}

static void mark_forks(struct branch whole, enum part part, size_t depth, int64_t least)
{
    if (whole.end - whole.first < 2 || whole.weight / 2 < least)
        return;
    SCOPED struct branches branches = mark_fork(whole, part, depth, least);
    array_for_each (branch, &branches)
        if (branch->first->key)
            mark_forks(*branch, part, depth + 1, least);
}

static void mark_all(struct branch all)
{
    SCOPED struct branches lines = mark_fork(all, OWN_PART, 0, 0);
    array_for_each (line, &lines) {
        mark_forks(*line, LIBRARY_PART, 0, MAX(all.weight / LIBRARY_SHARE, 1));
        /* Library work that is shown has parted the line's stacks already. */
        for (struct path *path = line->first; path < line->end; path++)
            path->key = (uintptr_t)label_at(path, place_of(&path->trail, LIBRARY_PART, 0), false);
        SCOPED struct branches works = split_by_key(*line, 0);
        array_for_each (work, &works)
            mark_forks(*work, OWN_PART, 1,
                       MAX(MIN(all.weight / CALLER_SHARE, work->weight / LINE_SHARE), 1));
    }
}

struct writer {
    ARRAY(char) text;
    struct run *run;
    size_t columns;
    struct table *shown;
};

static void add_bytes(struct writer *writer, const char *text, size_t length)
{
    array_reserve(&writer->text, writer->text.count + length + 1);
    *(char *)mempcpy(writer->text.items + writer->text.count, text, length) = '\0';
    writer->text.count += length;
}

static void add_text(struct writer *writer, const char *text)
{
    add_bytes(writer, text, strlen(text));
}

static const char *step_label(const struct path *path, size_t place)
{
    return label_at(path, place, path->exact >> place & 1);
}

static void note_shown(struct writer *writer, struct symbol *symbol)
{
    if (writer->shown)
        table_add(writer->shown, (uintptr_t)symbol_label(symbol));
}

/* By the name that its user would look up: not glibc's alias, nor that of a nested function. */
static void add_library_label(struct writer *writer, struct symbol *symbol, const char *label)
{
    static const char *const prefixes[] = {"__GI_", "__libc_", "_IO_new_", "_IO_", "__", "_"};
    for (size_t i = 0; symbol->location->kind == LOCATION_NATIVE && i < COUNT_OF(prefixes); i++)
        label += starts_with(label, prefixes[i]) ? strlen(prefixes[i]) : 0;
    const char *nested = strstr(label, ".<locals>");
    if (nested) {
        add_bytes(writer, label, nested - label);
        label = strchrnul(nested, ' ');
    }
    add_text(writer, label);
    note_shown(writer, symbol);
}

/* In the order of the calls. Returns how many frames that took. */
static size_t add_library(struct writer *writer, const struct path *path)
{
    const struct trail *trail = &path->trail;
    size_t count = 0;
    if (trail->is_import && !trail->phrase)
        add_text(writer, " via import");
    for (size_t i = 0; i < trail->own; i++) {
        bool is_python = trail->steps.items[0]->location->kind == LOCATION_PYTHON;
        size_t place = is_python ? trail->own - 1 - i : i;
        if (place && !(path->telling >> place & 1))
            continue;
        add_text(writer, count++ ? " > " : " via ");
        add_library_label(writer, trail->steps.items[place], step_label(path, place));
    }
    if (trail->operation) {
        add_text(writer, " > ");
        add_library_label(writer, trail->operation, symbol_name(trail->operation));
    }
    return count;
}

/* Which of the user's steps to show: those that tell, and the nearest callers that there is room
 * for. `frames` are written already. */
static uint64_t choose_callers(const struct writer *writer, const struct path *path, size_t frames)
{
    const struct trail *trail = &path->trail;
    size_t asked = writer->run->filters ? writer->run->filters->frames : 0;
    size_t width = printable_width(writer->text.items);
    uint64_t chosen = 0;
    for (int is_filling = 0; is_filling < 2; is_filling++) {
        for (size_t place = trail->own + 1; place < trail->steps.count; place++) {
            bool is_telling = asked ? place < trail->own + asked : path->telling >> place & 1;
            if (is_telling == is_filling)
                continue;
            width += strlen(SUMMARY_SEPARATOR) + printable_width(step_label(path, place));
            if (is_filling && (asked || (frames >= LEAST_FRAMES && width > writer->columns)))
                break;
            chosen |= UINT64_C(1) << place;
            frames++;
        }
    }
    return chosen;
}

static const char *summarise(struct writer *writer, const struct path *path)
{
    const struct trail *trail = &path->trail;
    writer->text.count = 0;
    add_text(writer, trail->phrase ?: step_label(path, trail->own));
    if (!trail->phrase)
        note_shown(writer, trail_line(trail));
    uint64_t chosen = choose_callers(writer, path, 1 + add_library(writer, path));
    for (size_t place = trail->own + 1, last = trail->own; place < trail->steps.count; place++) {
        if (!(chosen >> place & 1))
            continue;
        add_text(writer, place == last + 1 ? SUMMARY_SEPARATOR : " < ..." SUMMARY_SEPARATOR);
        add_text(writer, step_label(path, place));
        note_shown(writer, trail->steps.items[place]);
        last = place;
    }
    if (trail->pool && !trail->phrase && !trail->is_import)
        add_text(writer, " [Python's pool]");
    if (trail->is_short)
        add_text(writer, " [short stack]");
    return intern(&writer->run->strings, writer->text.items);
}

void stacks_summarise(struct run *run, struct weighed_stacks *stacks, size_t columns,
                      struct table *shown)
{
    SCOPED struct path *paths = allocate(stacks->count, sizeof *paths);
    struct branch all = {paths, paths, 0};
    array_for_each (stack, stacks) {
        progress_show("naming sites", all.end - paths, stacks->count);
        *all.end++ = (struct path){.trail = stack_trail(run, stack->stack), .stack = stack};
        all.weight += llabs(stack->weight);
    }
    mark_all(all);
    SCOPED struct writer writer = {.run = run, .columns = columns, .shown = shown};
    for (struct path *path = paths; path < all.end; path++) {
        path->stack->summary = summarise(&writer, path);
        free((void *)path->trail.steps.items);
    }
    progress_clear();
}

const char *stack_summary_in(struct run *run, const struct space *space, const struct frame *stack,
                             size_t columns)
{
    SCOPED struct weighed_stacks stacks = {0};
    for (size_t i = 0; space && i < space->sites.count; i++) {
        const struct site *site = &space->sites.items[i];
        int64_t weight = MAX(site->at_peak.bytes, site->live.bytes);
        if (weight > space_peak(space) / MOST_RIVALS)
            array_push(&stacks, {.stack = site->stack, .weight = weight});
    }
    array_push(&stacks, {.stack = stack, .weight = space ? space_peak(space) / LINE_SHARE + 1 : 1});
    stacks_summarise(run, &stacks, columns, NULL);
    return array_last(&stacks).summary;
}

const char *stack_summary(struct run *run, const struct frame *stack, size_t columns)
{
    return stack_summary_in(run, NULL, stack, columns);
}
