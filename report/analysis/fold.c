#include "report/analysis/fold.h"

#include "report/analysis/roles.h"
#include "report/base/words.h"
#include "report/symbols/short_name.h"
#include "report/symbols/symbols.h"

#include <inttypes.h>

static const char *address_name(const struct location *location)
{
    SCOPED char *name =
        string_printf("%s%s0x%" PRIx64, location->module ? path_name(location->module->path) : "",
                      location->module ? "+" : "", location->address);
    return intern(&location->run->strings, name);
}

const char *symbol_name(struct symbol *symbol)
{
    const struct location *location = symbol->location;
    if (location->kind == LOCATION_PYTHON)
        return symbol->function ? symbol->function : intern(&location->run->strings, "?");
    return symbol->function ? short_name(location->run, symbol->function) : address_name(location);
}

/* `file` may be NULL, and `line` 0. */
static const char *label_with(struct symbol *symbol, const char *name, const char *file, int line)
{
    if (!file)
        return name;
    SCOPED char *label =
        line ? string_printf("%s (%s:%d)", name, file, line) : string_printf("%s (%s)", name, file);
    return intern(&symbol->location->run->strings, label);
}

static const char *file_name(const struct symbol *symbol)
{
    return symbol->file ? path_name(symbol->file) : NULL;
}

const char *symbol_label(struct symbol *symbol)
{
    if (!symbol->label)
        symbol->label = label_with(symbol, symbol_name(symbol), file_name(symbol), symbol->line);
    return symbol->label;
}

static const char *make_exact_label(struct symbol *symbol)
{
    const struct location *location = symbol->location;
    if (location->kind == LOCATION_PYTHON)
        return label_with(symbol, symbol_name(symbol), symbol->file, symbol->line);
    if (!symbol->function)
        return symbol_label(symbol);
    if (symbol->file)
        return label_with(symbol, name_with_arguments(location->run, symbol->function),
                          file_name(symbol), symbol->line);
    return label_with(symbol, symbol_name(symbol), address_name(location), 0);
}

const char *symbol_exact_label(struct symbol *symbol)
{
    return symbol->exact_label ?: (symbol->exact_label = make_exact_label(symbol));
}

const char *symbol_portable_label(struct symbol *symbol)
{
    struct location *location = symbol->location;
    if (!symbol->function)
        return location->module ? module_stem(location->run, location->module) : "generated code";
    return label_with(symbol, symbol_name(symbol), file_name(symbol), 0);
}

void stack_fold(const struct frame *stack, struct folded_stack *folded)
{
    folded->count = 0;
    for (int keeps_all = 0; keeps_all < 2 && !folded->count; keeps_all++)
        stack_for_each (frame, stack)
            if (keeps_all || location_role(frame->location) != ROLE_PLUMBING)
                location_for_each_symbol (symbol, frame->location)
                    if (keeps_all || symbol_role(symbol) != ROLE_PLUMBING)
                        array_push(folded, symbol);
    /* Or its outermost frame would pass for the start of a thread. */
    if (stack && stack->end == STACK_SHORT)
        array_push(folded,
                   intern_marker_location(stack->location->run, STACK_SHORT)->symbols.items);
}
