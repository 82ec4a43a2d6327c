#include "report/symbols/debug_info.h"

#include <dwarf.h>

enum { MAX_NESTING = 200 };

struct unit {
    Dwarf_Die die;
    Dwarf_Die contents; /* the split unit of a .dwo file, else the same */
    bool is_indexed;
    struct ranges scopes; /* of functions and inlined calls; the items are struct code_scope */
};

struct code_scope {
    Dwarf_Die die;
    const struct code_scope *caller; /* where it was inlined; NULL for a function */
};

/* Adds the ranges of `die`, with a copy of `item` made if it has any. Returns the copy. */
static void *add_ranges(struct debug_info *info, struct ranges *ranges, Dwarf_Die *die, int depth,
                        const void *item, size_t item_bytes)
{
    void *copy = NULL;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        /* The linker leaves discarded code at address 0. */
        if (start == 0 || end <= start)
            continue;
        copy = copy ? copy : arena_copy(&info->arena, item, item_bytes);
        array_push(ranges, {.start = start, .end = end, .merit = depth, .item = copy});
    }
    return copy;
}

bool debug_info_init(struct debug_info *info, struct run *run, Dwarf *dwarf)
{
    *info = (struct debug_info){.run = run};
    struct unit unit = {0};
    for (Dwarf_CU *next = NULL;
         dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit.die, NULL) == 0;) {
        struct unit *added = unit.die.addr
                                 ? add_ranges(info, &info->ranges, &unit.die, 0, &unit, sizeof unit)
                                 : NULL;
        if (added)
            array_push(&info->units, added);
    }
    ranges_sort(&info->ranges);
    return info->units.count;
}

void debug_info_deinit(struct debug_info *info)
{
    array_for_each (unit, &info->units)
        free((*unit)->scopes.items);
    free((void *)info->units.items);
    free(info->ranges.items);
    function_names_deinit(&info->names);
    arena_deinit(&info->arena);
    *info = (struct debug_info){0};
}

/* An inlined call lies inside its caller, so the innermost range gives the whole chain. */
static void index_scopes(struct debug_info *info, struct unit *unit, Dwarf_Die *parent,
                         const struct code_scope *caller, int depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        const struct code_scope *inner = caller;
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
            struct code_scope scope = {die, tag == DW_TAG_subprogram ? NULL : caller};
            inner = add_ranges(info, &unit->scopes, &die, depth, &scope, sizeof scope);
            if (!inner && tag == DW_TAG_inlined_subroutine)
                continue;
        } else if (tag != DW_TAG_namespace && tag != DW_TAG_module && tag != DW_TAG_lexical_block &&
                   tag != DW_TAG_structure_type && tag != DW_TAG_class_type &&
                   tag != DW_TAG_try_block && tag != DW_TAG_catch_block) {
            continue;
        }
        index_scopes(info, unit, &die, inner, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void index_unit(struct debug_info *info, struct unit *unit)
{
    uint8_t type = 0;
    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &unit->contents, NULL, NULL, NULL);
    if (type != DW_UT_skeleton || !unit->contents.addr)
        unit->contents = unit->die;
    index_scopes(info, unit, &unit->contents, NULL, 0);
    ranges_sort(&unit->scopes);
    unit->is_indexed = true;
}

static const char *source_path(struct debug_info *info, struct unit *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *directory =
        dwarf_formstring(dwarf_attr_integrate(&unit->die, DW_AT_comp_dir, &attribute));
    if (!file || *file == '/' || !directory || *directory != '/')
        return intern(&info->run->strings, file);
    SCOPED char *path = string_printf("%s/%s", directory, file);
    return intern(&info->run->strings, path);
}

/* The line from which `call` was inlined. */
static struct symbol call_line(struct debug_info *info, struct unit *unit, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
        return (struct symbol){0};
    return (struct symbol){.file = source_path(info, unit, dwarf_filesrc(files, file, NULL, NULL)),
                           .line = (int)line};
}

void debug_info_look_up(struct debug_info *info, uint64_t address, struct symbol_list *found)
{
    struct unit *unit = (struct unit *)ranges_find(&info->ranges, address);
    if (!unit)
        return;
    if (!unit->is_indexed)
        index_unit(info, unit);

    struct symbol symbol = {0};
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    if (line && dwarf_lineno(line, &symbol.line) == 0)
        symbol.file = source_path(info, unit, dwarf_linesrc(line, NULL, NULL));
    const struct code_scope *scope = ranges_find(&unit->scopes, address);
    if (!scope)
        array_push(found, symbol);
    for (; scope; scope = scope->caller) {
        Dwarf_Die die = scope->die;
        symbol.function = function_name(&info->names, info->run, die);
        array_push(found, symbol);
        symbol = call_line(info, unit, &die);
    }
}
