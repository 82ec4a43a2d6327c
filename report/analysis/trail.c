#include "report/analysis/trail.h"

#include "report/analysis/fold.h"
#include "report/analysis/opaque.h"
#include "report/analysis/roles.h"
#include "report/base/words.h"
#include "report/symbols/symbols.h"

#include <string.h>

/* The code that a trail takes for the user's. */
struct owner {
    enum role role;
    enum location_kind kind; /* for ROLE_LIBRARY */
    const char *package;     /* likewise; NULL for any */
};

/* Names are slow to find, so this goes by the module. What libc does for the interpreter or the
 * runtime is no better a name than theirs. */
static bool may_own(struct owner owner, const struct location *location)
{
    if (owner.role != ROLE_LIBRARY)
        return location_role(location) == ROLE_USER;
    if (location->kind != owner.kind)
        return false;
    return owner.kind == LOCATION_PYTHON ||
           (location->module && location_role(location) != ROLE_PLUMBING &&
            !module_is_libc(location->module));
}

static bool owns(struct owner owner, struct symbol *symbol)
{
    if (owner.role != ROLE_LIBRARY)
        return symbol_role(symbol) == owner.role;
    return symbol_role(symbol) != ROLE_PLUMBING && symbol->function &&
           (!owner.package || symbol_package(symbol) == owner.package);
}

static struct symbol *innermost(struct owner owner, const struct frame *stack)
{
    stack_for_each (frame, stack)
        if (may_own(owner, frame->location))
            location_for_each_symbol (symbol, frame->location)
                if (owns(owner, symbol))
                    return symbol;
    return NULL;
}

/* Half of the steps at most are the library's. */
static void add_step(struct trail *trail, size_t first, struct symbol *symbol, bool is_by_line)
{
    if (trail->steps.count >= (is_by_line ? MAX_STEPS : MAX_STEPS / 2))
        return;
    for (size_t i = first; i < trail->steps.count; i++) {
        struct symbol *step = trail->steps.items[i];
        if (is_by_line ? symbol_exact_label(step) == symbol_exact_label(symbol)
                       : step->function == symbol->function && step->file == symbol->file)
            return;
    }
    array_push(&trail->steps, symbol);
}

/* A framework's own functions are alike under every model, so the work is that of the innermost
 * line of another package, if there is one. Private functions and hooks mean nothing to a user. */
static void add_python_library(struct trail *trail, const struct frame *stack,
                               const struct location *line)
{
    const char *framework = stack_framework(stack);
    struct symbol *first = NULL;
    for (int takes_any = 0; takes_any < 2 && !trail->steps.count; takes_any++) {
        for (const struct frame *frame = stack; frame->location != line; frame = frame->caller) {
            struct symbol *symbol = frame->location->symbols.items;
            trail->is_import |= location_is_import(frame->location);
            if (frame->location->kind != LOCATION_PYTHON || symbol_role(symbol) != ROLE_LIBRARY ||
                *symbol_name(symbol) == '_' || ends_with(symbol_name(symbol), "__torch_function__"))
                continue;
            first = first ?: symbol;
            if (takes_any || (symbol_package(symbol) && symbol_package(symbol) != framework))
                add_step(trail, 0, symbol, false);
        }
    }
    if (trail->is_import)
        trail->steps.count = 0;
    if (trail->steps.count && *trail->steps.items != first)
        trail->operation = first;
}

/* The work is that of the outermost function, which is the library's public one. */
static void add_native_library(struct trail *trail, const struct frame *stack,
                               const struct symbol *line)
{
    SCOPED struct folded_stack inner = {0};
    stack_for_each (frame, stack) {
        /* What the CUDA runtime or libc calls is its own affair. */
        bool is_libc = frame->location->module && module_is_libc(frame->location->module);
        if (location_role(frame->location) == ROLE_PLUMBING) {
            inner.count = 0;
        } else {
            location_for_each_symbol (symbol, frame->location) {
                if (symbol == line)
                    break;
                if (symbol_role(symbol) == ROLE_PLUMBING || !symbol->function)
                    continue;
                inner.count = is_libc ? 0 : inner.count;
                array_push(&inner, symbol);
            }
        }
        if (frame->location == line->location)
            break;
    }
    while (inner.count)
        add_step(trail, 0, inner.items[--inner.count], false);
}

static bool follow(struct trail *trail, const struct frame *stack, struct owner owner)
{
    struct symbol *line = innermost(owner, stack);
    if (!line)
        return false;
    if (line->location->kind == LOCATION_PYTHON)
        add_python_library(trail, stack, line->location);
    else if (owner.role != ROLE_LIBRARY)
        add_native_library(trail, stack, line);
    trail->own = trail->steps.count;
    stack_for_each (frame, stack)
        if (may_own(owner, frame->location))
            location_for_each_symbol (symbol, frame->location)
                if (owns(owner, symbol))
                    add_step(trail, trail->own, symbol, true);
    return true;
}

/* The installed package that the stack enters first, unless it is only being imported. */
static const char *application(const struct frame *stack, bool *has_import)
{
    const char *package = NULL;
    for (; stack && stack->has_python; stack = stack->caller) {
        struct location *location = stack->location;
        if (location_is_import(location)) {
            *has_import = true;
            package = NULL;
        } else if (location->kind == LOCATION_PYTHON &&
                   symbol_role(location->symbols.items) == ROLE_LIBRARY) {
            package = symbol_package(location->symbols.items) ?: package;
        }
    }
    return package;
}

/* PyTorch's backward pass has none of the user's frames, but its innermost node names the
 * operation. */
static const char *backward_pass(struct run *run, const struct frame *stack)
{
    const char *node = NULL;
    stack_for_each (frame, stack) {
        const struct module *module = frame->location->module;
        if (!module || !starts_with(path_name(module->path), "libtorch"))
            continue;
        location_for_each_symbol (symbol, frame->location) {
            if (!symbol->function || !strstr(symbol->function, "torch::autograd::"))
                continue;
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
            return intern(&run->strings, label);
        }
    }
    return NULL;
}

/* For a stack of plumbing and nameless library code. */
static const char *module_phrase(struct run *run, const struct frame *stack)
{
    struct module *best = NULL;
    stack_for_each (frame, stack) {
        struct module *module = frame->location->module;
        if (module && module_is_interpreter(module))
            return "inside the Python interpreter";
        best = best ?: module;
    }
    if (!best)
        return stack ? "in generated code" : NO_STACK;
    SCOPED char *phrase = string_printf("inside %s", module_stem(run, best));
    return intern(&run->strings, phrase);
}

/* Takes the best code that the stack has for the user's. NULL once it has steps. */
static const char *follow_best(struct trail *trail, struct run *run, const struct frame *stack)
{
    if (follow(trail, stack, (struct owner){.role = ROLE_USER}))
        return NULL;
    /* Under Python, native code with no source is a library wherever it was installed. */
    if (stack && !stack->has_python &&
        follow(trail, stack, (struct owner){.role = ROLE_SOURCELESS}))
        return NULL;
    const char *backward = backward_pass(run, stack);
    if (backward)
        return backward;
    bool has_import = false;
    struct owner python = {ROLE_LIBRARY, LOCATION_PYTHON, application(stack, &has_import)};
    /* Imports nest so deeply that DEPTH often cuts off the user's line. */
    trail->is_import = has_import && (!python.package || stack->end != STACK_WHOLE);
    if (trail->is_import)
        return "inside Python's imports";
    if ((!python.package || python.package == stack_framework(stack)) &&
        follow(trail, stack, (struct owner){.role = ROLE_GENERATED}))
        return NULL;
    if (follow(trail, stack, python) ||
        follow(trail, stack, (struct owner){.role = ROLE_LIBRARY, .kind = LOCATION_NATIVE}))
        return NULL;
    return module_phrase(run, stack);
}

struct trail stack_trail(struct run *run, const struct frame *stack)
{
    struct trail trail = {.is_short = stack && stack->end == STACK_SHORT};
    trail.pool = stack_opaque_pool(stack);
    if (trail.pool && !trail.pool->is_fine_grained)
        trail = (struct trail){
            .phrase = intern(&run->strings, phrase_of("%s (opaque)", trail.pool->name).text),
            .pool = trail.pool};
    else if (stack && (stack->end == STACK_OVERFLOW || stack->end == STACK_UNSAVED))
        trail.phrase = stack->location->symbols.items->function;
    else
        trail.phrase = intern(&run->strings, follow_best(&trail, run, stack));
    return trail;
}

const struct frame *stack_statement(const struct frame *stack)
{
    const char *framework = stack_coarse_pool(stack) ? NULL : stack_framework(stack);
    const struct frame *statement = stack;
    bool is_inside = true;
    for (; framework && stack && stack->has_python; stack = stack->caller) {
        struct symbol *symbol = stack->location->symbols.items;
        if (stack->location->kind != LOCATION_PYTHON)
            continue;
        if (symbol_package(symbol) == framework) {
            is_inside = true;
        } else if (is_inside && (symbol_package(symbol) || symbol_role(symbol) == ROLE_USER)) {
            statement = stack;
            is_inside = false;
        }
    }
    return statement;
}

uint64_t trail_key(const struct trail *trail, size_t depth)
{
    uint64_t key = (uintptr_t)trail->phrase;
    for (size_t i = trail->own; i < trail->steps.count && i < trail->own + depth; i++)
        key = hash_add(key, (uintptr_t)symbol_exact_label(trail->steps.items[i]));
    return key;
}
