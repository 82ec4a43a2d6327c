#include "report/analysis/fold.h"

#include "report/analysis/roles.h"
#include "report/base/unicode.h"
#include "report/base/words.h"
#include "report/symbols/short_name.h"
#include "report/symbols/symbols.h"

#include <inttypes.h>
#include <string.h>

const char *symbol_name(struct symbol *symbol)
{
    const struct location *location = symbol->location;
    if (location->kind == LOCATION_PYTHON)
        return symbol->function ? symbol->function : intern(&location->run->strings, "?");
    if (symbol->function)
        return short_name(location->run, symbol->function);
    SCOPED char *name =
        string_printf("%s%s0x%" PRIx64, location->module ? path_name(location->module->path) : "",
                      location->module ? "+" : "", location->address);
    return intern(&location->run->strings, name);
}

/* `line` may be 0. */
static const char *label_with(struct symbol *symbol, int line)
{
    if (!symbol->file)
        return symbol_name(symbol);
    const char *name = symbol_name(symbol), *file = path_name(symbol->file);
    SCOPED char *label =
        line ? string_printf("%s (%s:%d)", name, file, line) : string_printf("%s (%s)", name, file);
    return intern(&symbol->location->run->strings, label);
}

const char *symbol_label(struct symbol *symbol)
{
    return symbol->label ?: (symbol->label = label_with(symbol, symbol->line));
}

static const char *portable_label(struct symbol *symbol)
{
    struct location *location = symbol->location;
    if (!symbol->function)
        return location->module ? module_stem(location->run, location->module) : "generated code";
    return label_with(symbol, 0);
}

static enum role location_role(const struct location *location)
{
    return location->module ? module_role(location->module) : ROLE_USER;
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

/* A summary is made of the best tier that the stack has. */
enum tier { TIER_USER, TIER_PYTHON_LIBRARY, TIER_NATIVE_LIBRARY, TIER_COUNT };

static bool may_be_in_tier(const struct location *location, enum tier tier)
{
    if (tier == TIER_USER && location->kind == LOCATION_PYTHON)
        return symbol_role(location->symbols.items) == ROLE_USER;
    if (tier == TIER_USER)
        return location_role(location) == ROLE_USER;
    if (tier == TIER_PYTHON_LIBRARY)
        return location->kind == LOCATION_PYTHON;
    /* What libc does for the interpreter or the runtime is no better a name than theirs. */
    return location->module && location_role(location) != ROLE_PLUMBING &&
           !module_is_libc(location->module);
}

static bool is_in_tier(struct symbol *symbol, enum tier tier, const struct frame *stack)
{
    /* Under Python, native code with no source is a library wherever it was installed. */
    if (tier == TIER_USER)
        return symbol_role(symbol) == ROLE_USER && (symbol->file || !stack->has_python);
    return symbol_role(symbol) != ROLE_PLUMBING && symbol->function;
}

static bool is_import(const struct location *location)
{
    const char *file = location->kind == LOCATION_PYTHON ? location->symbols.items->file : NULL;
    return file && starts_with(file, "<frozen importlib");
}

/* What the user's frame called: the outermost native function, which is a library's public one, or
 * the innermost Python function, since the outer ones are wrappers. */
static const char *library_entry(const struct frame *stack, const struct symbol *user)
{
    struct symbol *native = NULL, *python = NULL;
    for (const struct frame *frame = stack;; frame = frame->caller) {
        struct location *location = frame->location;
        if (location->kind == LOCATION_PYTHON && location != user->location) {
            struct symbol *symbol = location->symbols.items;
            if (is_import(location))
                return "import";
            python = !python && symbol_role(symbol) == ROLE_LIBRARY ? symbol : python;
        } else if (user->location->kind == LOCATION_NATIVE &&
                   location_role(location) != ROLE_PLUMBING) {
            location_for_each_symbol (symbol, location) {
                if (symbol == user)
                    break;
                native = symbol_role(symbol) == ROLE_LIBRARY && symbol->function ? symbol : native;
            }
        }
        if (location == user->location)
            break;
    }
    if (python) {
        const char *name = symbol_name(python), *nested = strstr(name, ".<locals>");
        return nested ? intern_bytes(&python->location->run->strings, name, nested - name) : name;
    }
    if (!native)
        return NULL;
    /* glibc's own names for its functions. */
    const char *name = symbol_name(native);
    static const char *const prefixes[] = {"__GI_", "__libc_", "_IO_new_", "_IO_", "__", "_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        name += starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    return name;
}

struct summary {
    ARRAY(char) text;
    size_t frames, width;
    const char *last_label;
};

static void add_text(struct summary *summary, const char *text)
{
    size_t length = strlen(text);
    array_reserve(&summary->text, summary->text.count + length + 1);
    memcpy(summary->text.items + summary->text.count, text, length + 1);
    summary->text.count += length;
    summary->width += printable_width(text);
}

/* False once the summary is full. */
static bool add_label(struct summary *summary, const char *label, struct summary_style style)
{
    if (label == summary->last_label)
        return true; /* recursion */
    if (summary->frames >= style.least_frames &&
        summary->width + strlen(SUMMARY_SEPARATOR) + printable_width(label) > style.columns)
        return false;
    if (summary->frames++)
        add_text(summary, SUMMARY_SEPARATOR);
    add_text(summary, label);
    summary->last_label = label;
    return true;
}

static void summarise_tier(struct summary *summary, const struct frame *stack, enum tier tier,
                           struct summary_style style)
{
    stack_for_each (frame, stack) {
        if (!may_be_in_tier(frame->location, tier))
            continue;
        location_for_each_symbol (symbol, frame->location) {
            if (!is_in_tier(symbol, tier, stack))
                continue;
            const char *entry =
                tier == TIER_USER && !summary->frames ? library_entry(stack, symbol) : NULL;
            if (!add_label(summary,
                           style.is_portable ? portable_label(symbol) : symbol_label(symbol),
                           style))
                return;
            if (entry) {
                add_text(summary, " via ");
                add_text(summary, entry);
            }
        }
    }
}

/* PyTorch's backward pass has none of the user's frames, but its innermost node names the
 * operation. */
static void summarise_backward_pass(struct summary *summary, const struct frame *stack)
{
    const char *node = NULL;
    stack_for_each (frame, stack) {
        const struct module *module = frame->location->module;
        if (!module || !starts_with(path_name(module->path), "libtorch"))
            continue;
        location_for_each_symbol (symbol, frame->location) {
            const char *name = symbol_name(symbol);
            if (!node && starts_with(name, "torch::autograd::") && ends_with(name, "::apply"))
                node = name;
            if (!starts_with(name, "torch::autograd::Engine::"))
                continue;
            const char *end = node ? strrchr(node, ':') - 1 : "", *start = end;
            while (node && start[-1] != ':')
                start--;
            SCOPED char *label =
                string_printf("backward pass%s%.*s", node ? ": " : "", (int)(end - start), start);
            add_text(summary, label);
            summary->frames++;
            return;
        }
    }
}

/* For a stack of plumbing and nameless library code. */
static void summarise_module(struct summary *summary, struct run *run, const struct frame *stack)
{
    struct module *best = NULL;
    stack_for_each (frame, stack) {
        struct module *module = frame->location->module;
        if (module && module_is_interpreter(module)) {
            add_text(summary, "inside the Python interpreter");
            return;
        }
        if (module && !best)
            best = module;
    }
    add_text(summary, !stack ? NO_STACK : best ? "inside " : "in generated code");
    if (best)
        add_text(summary, module_stem(run, best));
}

const char *stack_summary(struct run *run, const struct frame *stack, struct summary_style style)
{
    if (stack && (stack->end == STACK_OVERFLOW || stack->end == STACK_UNSAVED))
        return stack->location->symbols.items->function;
    SCOPED struct summary summary = {0};
    summarise_tier(&summary, stack, TIER_USER, style);
    /* Imports nest so deeply that DEPTH often cuts off the user's line. */
    for (const struct frame *frame = stack; !summary.frames && frame && frame->has_python;
         frame = frame->caller)
        if (is_import(frame->location))
            add_label(&summary, "inside Python's imports", style);
    if (!summary.frames)
        summarise_backward_pass(&summary, stack);
    for (enum tier tier = TIER_USER + 1; tier < TIER_COUNT && !summary.frames; tier++)
        summarise_tier(&summary, stack, tier, style);
    if (!summary.frames)
        summarise_module(&summary, run, stack);
    if (stack && stack->end == STACK_SHORT && !style.is_portable)
        add_text(&summary, " [short stack]");
    return intern(&run->strings, summary.text.items);
}
