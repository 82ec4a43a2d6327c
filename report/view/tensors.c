#include "report/view/tensors.h"

#include "report/analysis/category.h"
#include "report/view/phrases.h"
#include "report/view/ranking.h"

#define NUMBER_CHARACTERS "0123456789*"

/* From this many shapes at one place, they count as one shape that changes. */
enum { MANY_SHAPES = 4 };

/* `text`, with `*` for each number that differs in `other`; or for every number, without one. */
static const char *star_numbers(struct run *run, const char *text, const char *other)
{
    if (!text)
        return NULL;
    SCOPED char *starred = allocate(strlen(text) + 1, 1);
    for (char *end = starred; *text;) {
        size_t length = strspn(text, NUMBER_CHARACTERS);
        size_t other_length = other ? strspn(other, NUMBER_CHARACTERS) : 0;
        if (length && (length != other_length || memcmp(text, other, length) != 0))
            *end++ = '*';
        else
            end = mempcpy(end, text, length ?: 1);
        text += length ?: 1;
        other = other && *other ? other + (other_length ?: 1) : NULL;
    }
    return intern(&run->strings, starred);
}

static uint64_t key_of(const struct tensor_group *group)
{
    uint64_t key = group->category;
    const char *parts[] = {group->layer, group->shape, group->dtype, group->summary};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = hash_add(key, (uintptr_t)parts[i]);
    return key;
}

static void add_held(struct holding *sum, struct holding held)
{
    sum->bytes += held.bytes;
    sum->blocks += held.blocks;
}

/* Takes over the list. */
static struct tensor_groups merge_equal(struct tensor_groups taken)
{
    SCOPED struct tensor_groups all = taken;
    SCOPED struct table places = {0};
    struct tensor_groups merged = {0};
    array_for_each (group, &all) {
        struct holding held = group->held;
        group->held = (struct holding){0};
        add_held(&array_keyed(&merged, &places, key_of(group), *group)->held, held);
    }
    return merged;
}

/* Rows that differ only in the numbers of one text. */
struct family {
    int64_t bytes, members;
    const char *text;
};

enum folded { FOLD_SHAPES, FOLD_LAYERS };

static const char **text_of(struct tensor_group *group, enum folded which)
{
    return which == FOLD_SHAPES ? &group->shape : &group->layer;
}

/* A row stands out if it holds over twice the mean of its relatives. */
static bool is_folded(const struct tensor_group *group, const struct family *family,
                      enum folded which)
{
    if (which == FOLD_SHAPES)
        return family->members >= MANY_SHAPES && group->held.bytes < family->bytes / 2 &&
               (group->category == TAG_ACTIVATION || group->category == TAG_OTHER);
    return family->members > 1 &&
           group->held.bytes / 2 <= (family->bytes - group->held.bytes) / (family->members - 1);
}

static struct tensor_groups fold(struct run *run, struct tensor_groups groups, enum folded which)
{
    SCOPED struct family *families = allocate(groups.count, sizeof *families);
    SCOPED struct table places = {0};
    SCOPED size_t *numbers = allocate(groups.count, sizeof *numbers);
    array_for_each (group, &groups) {
        struct tensor_group pattern = *group;
        *text_of(&pattern, which) = star_numbers(run, *text_of(group, which), NULL);
        struct family *family =
            &families[table_index(&places, key_of(&pattern), group - groups.items)];
        family->bytes += group->held.bytes;
        family->members++;
        numbers[group - groups.items] = family - families;
    }
    for (int is_known = 0; is_known < 2; is_known++) {
        array_for_each (group, &groups) {
            struct family *family = &families[numbers[group - groups.items]];
            const char **text = text_of(group, which);
            if (!is_folded(group, family, which))
                continue;
            if (is_known)
                *text = family->text;
            else
                family->text = family->text ? star_numbers(run, *text, family->text) : *text;
        }
    }
    return merge_equal(groups);
}

ORDER(by_bytes, struct tensor_group, FALLING(held.bytes) ?: strcmp(x->layer ?: "", y->layer ?: "") ?: strcmp(x->summary, y->summary) ?: strcmp(x->shape ?: "", y->shape ?: ""));

struct tensor_groups reading_tensor_groups(const struct space *space, const struct reading *reading,
                                           bool by_site)
{
    struct run *run = space->process->run;
    struct tensor_groups groups = {0};
    if (!reading->tensors)
        return groups;
    SCOPED struct weighed_stacks stacks = {0};
    SCOPED struct table places = {0};
    SCOPED ARRAY(size_t) numbers = {0};
    array_for_each (row, &reading->tensors->rows) {
        const struct site *site = &space->sites.items[row->site];
        if (site->is_ignored || !reading->sites[row->site].bytes)
            continue;
        struct weighed_stack *stack =
            array_keyed(&stacks, &places, row->site, {.stack = site->stack});
        stack->weight += row->held.bytes;
        array_push(&numbers, stack - stacks.items);
        array_push(&groups, {row->layer, row->shape, row->dtype, "", tensor_category(space, row),
                             row->held});
    }
    if (by_site) {
        stacks_summarise(run, &stacks, ROW_COLUMNS, NULL);
        array_for_each (number, &numbers)
            groups.items[number - numbers.items].summary = stacks.items[*number].summary;
    }
    groups = fold(run, fold(run, merge_equal(groups), FOLD_SHAPES), FOLD_LAYERS);
    array_sort(&groups, by_bytes);
    return groups;
}

struct phrase shape_phrase(const char *shape, const char *dtype)
{
    return phrase_of("%s%s%s", shape ?: "[unknown shape]", dtype ? " " : "", dtype ?: "");
}

struct phrase tensor_group_phrase(const struct tensor_group *group)
{
    struct phrase phrase = phrase_of("%s x %s %s", count_words(group->held.blocks).text,
                                     shape_phrase(group->shape, group->dtype).text,
                                     site_tag_category(group->category));
    if (group->layer && *group->layer)
        phrase_add(&phrase, " in %s%s", strchr(NUMBER_CHARACTERS, *group->layer) ? "layer " : "",
                   phrase_fit(group->layer, 70, false).text);
    return phrase;
}

struct row tensor_group_row(const struct tensor_group *group)
{
    return ROW(TEXT("layer", group->layer), TEXT("shape", group->shape),
               TEXT("dtype", group->dtype), TEXT("category", site_tag_category(group->category)),
               NUMBER("bytes", group->held.bytes), NUMBER("blocks", group->held.blocks),
               TEXT("site", group->summary));
}
