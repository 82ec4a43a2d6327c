/* A space for the page: its sites as columns, their stacks as one tree, and each site's figures at
 * the moments that have a name. Sites beyond the detail count only in the totals. */
#include "report/formats/html/parts.h"

#include "report/analysis/category.h"
#include "report/analysis/fold.h"
#include "report/analysis/roles.h"
#include "report/base/message.h"
#include "report/view/tensors.h"

#include <sys/param.h>

enum { MOST_GROWING = 20 };

typedef ARRAY(int64_t) column;

/* Strings and symbols count from 0. Nodes count from 1, as 0 is the tree's root. */
struct columns {
    ARRAY(const char *) strings;
    column symbol_label, symbol_file, symbol_is_users, symbol_is_telling;
    column node_parent_back, node_symbol;
    column site_node_step, site_summary, site_owner;
    struct table string_table, symbol_table, node_table;
    struct table shown; /* the labels that the summaries have */
};

static int64_t string_number(struct columns *columns, const char *interned)
{
    const char **kept =
        array_keyed(&columns->strings, &columns->string_table, (uintptr_t)interned, interned);
    return kept - columns->strings.items;
}

/* Calls on one line of source are one symbol. */
static int64_t symbol_number(struct columns *columns, struct symbol *symbol)
{
    const struct module *module = symbol->location->module;
    uint64_t label = string_number(columns, symbol_label(symbol));
    uint64_t file = string_number(columns, symbol->file ?: module ? module->path : "");
    size_t number =
        table_index(&columns->symbol_table, label << 32 | file, columns->symbol_label.count);
    if (number == columns->symbol_label.count) {
        array_push(&columns->symbol_label, label);
        array_push(&columns->symbol_file, file);
        array_push(&columns->symbol_is_users, symbol_role(symbol) >= ROLE_SOURCELESS);
        array_push(&columns->symbol_is_telling,
                   symbol_role(symbol) == ROLE_USER ||
                       *table_place_of(&columns->shown, (uintptr_t)symbol_label(symbol)));
    }
    return number;
}

static int64_t stack_node(struct columns *columns, const struct frame *stack)
{
    SCOPED struct folded_stack folded = {0};
    stack_fold(stack, &folded);
    size_t node = 0;
    for (size_t left = folded.count; left--;) {
        int64_t symbol = symbol_number(columns, folded.items[left]);
        size_t parent = node, next = columns->node_symbol.count + 1;
        node = table_index(&columns->node_table, parent << 32 | symbol, next);
        if (node == next) {
            array_push(&columns->node_symbol, symbol);
            array_push(&columns->node_parent_back, node - parent);
        }
    }
    return node;
}

static void write_column(struct json *json, const char *key, column *values)
{
    json_int_array(json, key, values->items, values->count);
    free(values->items);
}

/* Each is named as its row is. */
static void write_growing(struct part *part, const struct space *space,
                          const struct weighed_stacks *stacks)
{
    SCOPED struct growths growths = space_growth(space);
    growths.count = MIN(growths.count, MOST_GROWING);
    while (growths.count && !array_last(&growths).bytes)
        growths.count--;
    json_begin_array(&part->json, "growing");
    array_for_each (growth, &growths) {
        struct row row = growth_row(growth);
        array_for_each (listed, stacks)
            if (listed->stack == growth->site->stack)
                row.cells[0] = TEXT("stack", listed->summary);
        json_begin_object(&part->json, NULL);
        part_row(part, row);
        json_end_object(&part->json);
    }
    json_end_array(&part->json);
}

static void write_sites(struct part *part, const struct space *space,
                        const struct listed_sites *sites)
{
    struct json *json = &part->json;
    struct columns columns = {0};
    SCOPED struct weighed_stacks stacks = {0};
    array_for_each (listed, sites)
        array_push(&stacks,
                   {.stack = space->sites.items[listed->id].stack, .weight = listed->weight});
    stacks_summarise(part->run, &stacks, PART_COLUMNS, &columns.shown);
    int64_t last_node = 0;
    array_for_each (listed, sites) {
        progress_show("naming sites", listed - sites->items, sites->count);
        const struct site *site = &space->sites.items[listed->id];
        int64_t node = stack_node(&columns, site->stack);
        const char *summary = stacks.items[listed - sites->items].summary;
        if (site->tag == TAG_ESTIMATED) {
            SCOPED char *remarked = string_printf("%s (size estimated)", summary);
            summary = intern(&part->run->strings, remarked);
        }
        array_push(&columns.site_node_step, node - last_node);
        array_push(&columns.site_summary, string_number(&columns, summary));
        array_push(&columns.site_owner, string_number(&columns, site_owner(space, site)));
        last_node = node;
    }
    json_begin_array(json, "strings");
    array_for_each (string, &columns.strings)
        part_text(part, NULL, *string);
    json_end_array(json);
    write_column(json, "symbol_label", &columns.symbol_label);
    write_column(json, "symbol_file", &columns.symbol_file);
    write_column(json, "symbol_is_users", &columns.symbol_is_users);
    write_column(json, "symbol_is_telling", &columns.symbol_is_telling);
    write_column(json, "node_parent_back", &columns.node_parent_back);
    write_column(json, "node_symbol", &columns.node_symbol);
    write_column(json, "site_node_step", &columns.site_node_step);
    write_column(json, "site_summary", &columns.site_summary);
    write_column(json, "site_owner", &columns.site_owner);
    write_growing(part, space, &stacks);
    json_bool(json, "owners_inferred", space_has_tensors(space));
    free((void *)columns.strings.items);
    free(columns.string_table.slots);
    free(columns.symbol_table.slots);
    free(columns.node_table.slots);
    free(columns.shown.slots);
}

static void write_tensors(struct part *part, const struct space *space,
                          const struct reading *reading)
{
    SCOPED struct tensor_groups groups = reading_tensor_groups(space, reading, true);
    groups.count = MIN(groups.count, part->detail);
    json_begin_object(&part->json, "tensors");
    json_int(&part->json, "time_ns", reading->tensors->time_ns);
    json_int(&part->json, "bytes", reading->tensors->bytes);
    part_rows(part, "rows", group, &groups, true, tensor_group_row(group));
    json_end_object(&part->json);
}

/* Takes over the reading. */
static void write_mark(struct part *part, const struct space *space, const char *name,
                       const struct listed_sites *sites, struct reading reading)
{
    struct json *json = &part->json;
    if (!reading.sites)
        return;
    json_begin_object(json, name);
    json_int(json, "time_ns", reading.time_ns);
    json_int(json, "bytes", reading.bytes);
    json_int(json, "omitted_bytes", reading.omitted_bytes);
    part_text(part, "scope", reading.scope);
    if (reading.tensors)
        write_tensors(part, space, &reading);
    column bytes = {0}, blocks = {0};
    array_for_each (listed, sites) {
        array_push(&bytes, reading.sites[listed->id].bytes);
        array_push(&blocks, reading.sites[listed->id].blocks);
    }
    write_column(json, "site_bytes", &bytes);
    write_column(json, "site_blocks", &blocks);
    json_end_object(json);
    free(reading.sites);
}

static void write_marks(struct part *part, const struct space *space,
                        const struct listed_sites *sites)
{
    const struct filters *filters = part->filters;
    json_begin_object(&part->json, "marks");
    for (enum moment_kind kind = 0; kind < MOMENT_TIME; kind++) {
        struct moment moment = {.kind = kind};
        write_mark(part, space, moment_name(moment), sites, space_read(space, moment));
    }
    write_mark(part, space, "total", sites, space_read_totals(space));
    if (filters->at.kind == MOMENT_TIME)
        write_mark(part, space, moment_name(filters->at), sites, space_read(space, filters->at));
    if (filters->has_since)
        write_mark(
            part, space, "since", sites,
            space_read(space, (struct moment){MOMENT_TIME, filters_since_ns(filters, part->run)}));
    json_end_object(&part->json);
}

void write_space_part(struct part *part, const struct space *space)
{
    /* In the order of first use, neighbours compress well. */
    SCOPED struct listed_sites sites =
        list_large_sites(space, MIN(filters_rows(part->filters, part->detail), part->detail));
    write_sites(part, space, &sites);
    write_marks(part, space, &sites);
    write_history(part, space, &sites);
}
