/* A space for the page: its sites as columns, their stacks as one tree, and each site's figures at
 * the moments that have a name. Sites beyond the detail count only in the totals. */
#include "report/formats/html/parts.h"

#include "report/analysis/breakdown.h"
#include "report/analysis/category.h"
#include "report/analysis/growth.h"
#include "report/analysis/roles.h"
#include "report/base/message.h"

#include <sys/param.h>

typedef ARRAY(int64_t) column;

/* Strings and symbols count from 0. Nodes count from 1, as 0 is the tree's root. */
struct columns {
    ARRAY(const char *) strings;
    column symbol_label, symbol_file, symbol_is_users;
    column node_parent_back, node_symbol;
    column site_node_step, site_summary, site_owner;
    struct table string_table, symbol_table, node_table; /* each gives the number plus 1 */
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
    uint64_t file = string_number(columns, symbol->file ? symbol->file
                                           : module     ? module->path
                                                        : "");
    void **place = table_place_of(&columns->symbol_table, label << 32 | file);
    if (!*place) {
        array_push(&columns->symbol_label, label);
        array_push(&columns->symbol_file, file);
        array_push(&columns->symbol_is_users, symbol_role(symbol) == ROLE_USER);
        *place = (void *)columns->symbol_label.count;
    }
    return (intptr_t)*place - 1;
}

static int64_t stack_node(struct columns *columns, const struct frame *stack)
{
    SCOPED struct folded_stack folded = {0};
    stack_fold(stack, &folded);
    int64_t node = 0;
    for (size_t left = folded.count; left--;) {
        int64_t symbol = symbol_number(columns, folded.items[left]);
        void **place = table_place_of(&columns->node_table, (uint64_t)node << 32 | symbol);
        if (!*place) {
            array_push(&columns->node_symbol, symbol);
            array_push(&columns->node_parent_back, columns->node_symbol.count - node);
            *place = (void *)columns->node_symbol.count;
        }
        node = (intptr_t)*place;
    }
    return node;
}

static const char *site_owner(const struct space *space, const struct site *site)
{
    const char *category = space->pool ? site_tag_category(site_category(space, site)) : NULL;
    if (category)
        return category;
    return space->pool ? site_tag_category(TAG_OTHER)
                       : stack_owner(space->process->run, site->stack);
}

static void write_column(struct json *json, const char *key, column *values)
{
    json_begin_array(json, key);
    array_for_each (value, values)
        json_int(json, NULL, *value);
    json_end_array(json);
    free(values->items);
}

static void write_sites(struct part *part, const struct space *space,
                        const struct listed_sites *sites)
{
    struct json *json = &part->json;
    struct columns columns = {0};
    int64_t last_node = 0;
    array_for_each (listed, sites) {
        progress_show("naming sites", listed - sites->items, sites->count);
        const struct site *site = &space->sites.items[listed->id];
        int64_t node = stack_node(&columns, site->stack);
        const char *summary = part_summary(part, site->stack);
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
    write_column(json, "node_parent_back", &columns.node_parent_back);
    write_column(json, "node_symbol", &columns.node_symbol);
    write_column(json, "site_node_step", &columns.site_node_step);
    write_column(json, "site_summary", &columns.site_summary);
    write_column(json, "site_owner", &columns.site_owner);
    json_bool(json, "owners_inferred", space->pool && categories_are_inferred(space));
    free((void *)columns.strings.items);
    free(columns.string_table.slots);
    free(columns.symbol_table.slots);
    free(columns.node_table.slots);
}

/* Takes over the reading. */
static void write_mark(struct part *part, const char *name, const struct listed_sites *sites,
                       struct reading reading)
{
    struct json *json = &part->json;
    if (!reading.sites)
        return;
    json_begin_object(json, name);
    json_int(json, "time_ns", reading.time_ns);
    json_int(json, "bytes", reading.bytes);
    json_int(json, "omitted_bytes", reading.omitted_bytes);
    part_text(part, "scope", reading.scope);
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
        write_mark(part, moment_name(moment), sites, space_read(space, moment));
    }
    write_mark(part, "total", sites, space_read_totals(space));
    if (filters->at.kind == MOMENT_TIME)
        write_mark(part, moment_name(filters->at), sites, space_read(space, filters->at));
    if (filters->has_since)
        write_mark(part, "since", sites,
                   space_read(space, (struct moment){MOMENT_TIME, filters->since_ns}));
    json_end_object(&part->json);
}

static void write_growing(struct part *part, const struct space *space)
{
    enum { MOST_GROWING = 20 };
    struct json *json = &part->json;
    SCOPED struct growths growths = space_growth(space);
    growths.count = MIN(growths.count, MOST_GROWING);
    json_begin_array(json, "growing");
    array_for_each (growth, &growths) {
        json_begin_object(json, NULL);
        part_text(part, "site", part_summary(part, growth->site->stack));
        json_int(json, "since_ns", growth->since_ns);
        json_int(json, "growth_bytes", growth->bytes);
        json_int(json, "bytes_per_second", growth_per_second(growth));
        json_end_object(json);
    }
    json_end_array(json);
}

ORDER(by_id, struct listed_site, RISING(id));

/* A site weighs the most that it is known to have held, or its share of all that was allocated if
 * that is more. The order of first use is kept, since neighbours then compress well. */
static struct listed_sites choose_sites(const struct part *part, const struct space *space)
{
    SCOPED struct reading most = space_read(space, (struct moment){.kind = MOMENT_END});
    SCOPED struct reading at_oom = space_read(space, (struct moment){.kind = MOMENT_OOM});
    double scale = space->total_bytes ? (double)space_peak(space) / (double)space->total_bytes : 0;
    for (size_t id = 0; id < space->sites.count; id++) {
        const struct site *site = &space->sites.items[id];
        int64_t *bytes = &most.sites[id].bytes;
        *bytes = MAX(*bytes, (int64_t)MIN(scale * (double)site->total_bytes, 0x1p62));
        *bytes = MAX(*bytes, MAX(site->at_peak.bytes, at_oom.sites ? at_oom.sites[id].bytes : 0));
    }
    array_for_each (entry, &space->snapshot_sites)
        most.sites[entry->site].bytes = MAX(most.sites[entry->site].bytes, entry->bytes);
    size_t top = part->filters->top;
    struct listed_sites sites =
        list_sites(space, &most, top ? MIN(top, part->detail) : part->detail);
    array_sort(&sites, by_id);
    return sites;
}

void write_space_part(struct part *part, const struct space *space)
{
    struct json *json = &part->json;
    SCOPED struct listed_sites sites = choose_sites(part, space);
    json_begin_object(json, NULL);
    json_int(json, "allocations", space->allocations);
    json_int(json, "frees", space->frees);
    json_int(json, "live_blocks", space->live.blocks);
    write_sites(part, space, &sites);
    write_marks(part, space, &sites);
    write_growing(part, space);
    write_history(part, space, &sites);
    json_end_object(json);
}
