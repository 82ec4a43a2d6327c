#include "report/view/alignment.h"

#include "report/analysis/fold.h"

#include <sys/param.h>

/* Past this many pairs of lines in one function, only equal numbers are paired. */
enum { MAX_PAIRS = 1 << 20 };

struct source_line {
    uint64_t function, build; /* hashes; the second is 0 if unknown */
    int side, number;
    uint64_t callees; /* a bit for each function that it calls, by hash */
    uint64_t total_bytes;
    int64_t identity; /* shared with its pair */
};

/* The two runs intern their strings apart. */
static uint64_t hash_text(const char *text)
{
    uint64_t hash = 0;
    for (; text && *text; text++)
        hash = hash_add(hash, (unsigned char)*text);
    return hash;
}

/* Adding moves the lines. */
static struct source_line *line_of(struct alignment *alignment, int side, struct symbol *symbol)
{
    size_t place = table_index(&alignment->places[side], (uintptr_t)symbol, alignment->lines.count);
    if (place < alignment->lines.count)
        return &alignment->lines.items[place];
    const struct module *module = symbol->location->module;
    return array_push(&alignment->lines, {.function = hash_text(symbol_portable_label(symbol)),
                                          .build = module ? hash_text(module->build_id) : 0,
                                          .side = side,
                                          .number = symbol->line});
}

void alignment_deinit(struct alignment *alignment)
{
    free(alignment->lines.items);
    for (int side = 0; side < SIDES; side++)
        free(alignment->places[side].slots);
}

void alignment_add(struct alignment *alignment, int side, const struct space *space)
{
    array_for_each (site, &space->sites) {
        SCOPED struct trail trail = stack_trail(space->process->run, site->stack);
        uint64_t callee = 0;
        array_for_each (step, &trail.steps) {
            struct source_line *line = line_of(alignment, side, *step);
            line->callees |= UINT64_C(1) << callee % 64;
            line->total_bytes += site->total_bytes;
            callee = line->function;
        }
    }
}

/* One line of one side. Several symbols may share it. */
struct line_group {
    struct source_line sum;
    struct source_line **first, **end;
};

NAMED_ARRAY(line_groups, struct line_group);

/* 0 for two that cannot be one. */
static int likeness(const struct source_line *a, const struct source_line *b)
{
    bool has_moved = a->number != b->number;
    if (has_moved && a->build && a->build == b->build)
        return 0;
    return 1 + !has_moved + 2 * (a->callees == b->callees) + 4 * (a->total_bytes == b->total_bytes);
}

static void identify(const struct line_group *group, int64_t identity)
{
    for (struct source_line **line = group->first; line < group->end; line++)
        (*line)->identity = identity;
}

/* A longest common subsequence, by weight. Each line of the later run is known by its number. */
static void pair_lines(const struct line_groups *before, const struct line_groups *after)
{
    size_t width = after->count + 1;
    if (before->count * width > MAX_PAIRS)
        return;
    SCOPED int *best = allocate((before->count + 1) * width, sizeof *best);
    for (size_t i = 1; i <= before->count; i++) {
        for (size_t j = 1; j <= after->count; j++) {
            int *cell = &best[i * width + j], *above = cell - width;
            int paired = above[-1] + likeness(&before->items[i - 1].sum, &after->items[j - 1].sum);
            *cell = MAX(paired, MAX(*above, cell[-1]));
        }
    }
    for (size_t i = before->count, j = after->count; i;) {
        const int *cell = &best[i * width + j], *above = cell - width;
        const struct line_group *group = &before->items[i - 1];
        if (j && *cell == cell[-1]) {
            j--;
            continue;
        }
        bool is_paired = j && *cell != *above;
        identify(group, is_paired ? after->items[--j].sum.number : -1 - (int64_t)group->sum.number);
        i--;
    }
}

ORDER(by_place, struct source_line *,
      COMPARE((*x)->function, (*y)->function) ?: COMPARE((*x)->number, (*y)->number) ?: COMPARE((*x)->side, (*y)->side));

void alignment_finish(struct alignment *alignment)
{
    SCOPED ARRAY(struct source_line *) sorted = { 0 };
    array_for_each (line, &alignment->lines) {
        line->identity = line->number;
        array_push(&sorted, line);
    }
    array_sort(&sorted, by_place);
    SCOPED struct line_groups before = {0}, after = {0};
    array_for_each (place, &sorted) {
        const struct source_line *line = *place;
        struct line_groups *groups = line->side == BEFORE ? &before : &after;
        if (groups->count && array_last(groups).sum.number == line->number) {
            array_last(groups).sum.callees |= line->callees;
            array_last(groups).sum.total_bytes += line->total_bytes;
            array_last(groups).end++;
        } else {
            array_push(groups, {*line, place, place + 1});
        }
        if (place == &array_last(&sorted) || place[1]->function != line->function) {
            pair_lines(&before, &after);
            before.count = after.count = 0;
        }
    }
}

uint64_t alignment_key(struct alignment *alignment, int side, const struct trail *trail,
                       size_t steps)
{
    uint64_t key = hash_add(hash_text(trail->phrase), trail->is_import);
    for (size_t i = 0; i < MIN(steps, trail->steps.count); i++) {
        const struct source_line *line = line_of(alignment, side, trail->steps.items[i]);
        key = hash_add(hash_add(key, line->function), line->identity);
    }
    return key;
}
