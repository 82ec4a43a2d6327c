#include "report/symbols/function_name.h"

#include "report/base/words.h"

#include <dwarf.h>

enum { MAX_REFERENCES = 16, MAX_SCOPES = 64 };

void function_names_deinit(struct function_names *names)
{
    array_for_each (list, &names->children)
        free(list->items);
    free(names->children.items);
    free(names->by_scope.slots);
}

static const char *attribute_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* The entry that lies in the scope where the source declared it. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (int i = 0; i < MAX_REFERENCES; i++) {
        Dwarf_Die target;
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute)
                                   ?: dwarf_attr(&die, DW_AT_specification, &attribute),
                               &target))
            break;
        die = target;
    }
    return die;
}

/* An entry does not point to its parent, and libdw's search for one reads the whole unit. So this
 * steps down from `scope` to its child that is or holds `die`, and remembers the children. */
static bool step_towards(struct function_names *names, Dwarf_Die *scope, const Dwarf_Die *die)
{
    struct entry_list *list =
        array_keyed(&names->children, &names->by_scope, (uintptr_t)scope->addr, {0});
    Dwarf_Die child;
    if (!list->count && dwarf_child(scope, &child) == 0)
        do
            array_push(list, child);
        while (dwarf_siblingof(&child, &child) == 0);
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].addr <= die->addr)
            low = middle + 1;
        else
            high = middle;
    }
    if (low)
        *scope = list->items[low - 1];
    return low;
}

/* Writes up to `most` scopes of `die`, each with its "::". */
static void put_scopes(FILE *out, struct function_names *names, Dwarf_Die die, int most)
{
    Dwarf_Die scope, parent = {0};
    die = declaration_of(die);
    if (!most || !dwarf_diecu(&die, &scope, NULL, NULL))
        return;
    while (step_towards(names, &scope, &die) && scope.addr != die.addr)
        parent = dwarf_tag(&scope) == DW_TAG_lexical_block ? parent : scope;
    if (!parent.addr)
        return;
    put_scopes(out, names, parent, most - 1);
    const char *name = attribute_string(&parent, DW_AT_name);
    /* A class with no name is a lambda's if its function is the call operator. */
    if (!name && dwarf_tag(&parent) != DW_TAG_namespace)
        name = starts_with(attribute_string(&die, DW_AT_name) ?: "", "operator()")
                   ? "{lambda}"
                   : "{unnamed type}";
    fprintf(out, "%s::", name ?: "(anonymous namespace)");
}

const char *function_name(struct function_names *names, struct run *run, Dwarf_Die function)
{
    const char *name = attribute_string(&function, DW_AT_linkage_name)
                           ?: attribute_string(&function, DW_AT_MIPS_linkage_name);
    /* In C a linkage name is an assembler label, such as glibc's __GI_ aliases. */
    if (name && (starts_with(name, "_Z") || starts_with(name, "_R")))
        return intern(&run->strings, name);
    if (!(name = attribute_string(&function, DW_AT_name)))
        return NULL;
    SCOPED char *text = NULL;
    size_t size;
    FILE *out = memory_stream_open(&text, &size);
    put_scopes(out, names, function, MAX_SCOPES);
    fputs(name, out);
    memory_stream_close(out);
    return intern(&run->strings, text);
}
