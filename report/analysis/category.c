#include "report/analysis/category.h"

#include "report/base/words.h"
#include "report/symbols/symbols.h"

#include <string.h>

/* The innermost frame that fits a rule decides. `file` is any part of the path, and `function` the
 * end of the name. */
static const struct {
    const char *file, *function;
    enum site_tag category;
} python_rules[] = {
    {"torch/optim/", "", TAG_OPTIMIZER},
    {"torch/autograd/", "backward", TAG_GRADIENT},
    {"torch/autograd/", "grad", TAG_GRADIENT},
    {"torch/nn/modules/", "__init__", TAG_PARAMETER},
    {"torch/nn/modules/module.py", "_apply", TAG_PARAMETER},
    {"torch/nn/modules/module.py", "_call_impl", TAG_ACTIVATION},
    {"", "forward", TAG_ACTIVATION},
};

static enum site_tag infer(const struct frame *stack)
{
    stack_for_each (frame, stack) {
        const struct symbol *symbol = frame->location->symbols.items;
        if (frame->location->kind != LOCATION_PYTHON || !symbol->file || !symbol->function)
            continue;
        for (size_t i = 0; i < COUNT_OF(python_rules); i++)
            if (strstr(symbol->file, python_rules[i].file) &&
                ends_with(symbol->function, python_rules[i].function))
                return python_rules[i].category;
    }
    /* The backward pass runs on a thread of its own, with no Python frames. */
    for (const struct frame *frame = stack; frame && !stack->has_python; frame = frame->caller)
        location_for_each_symbol (symbol, frame->location)
            if (symbol->function && strstr(symbol->function, "torch::autograd::Engine::"))
                return TAG_GRADIENT;
    return TAG_OTHER;
}

bool categories_are_inferred(const struct space *space)
{
    return space->pool && strcmp(space->pool, TORCH_POOL) == 0;
}

enum site_tag site_category(const struct space *space, const struct site *site)
{
    if (site_tag_category(site->tag))
        return site->tag;
    return categories_are_inferred(space) ? infer(site->stack) : TAG_NONE;
}

bool reading_by_category(const struct space *space, const struct reading *reading,
                         int64_t bytes[TAG_COUNT])
{
    memset(bytes, 0, TAG_COUNT * sizeof *bytes);
    bool has_any = false;
    for (size_t i = 0; space->pool && reading->sites && i < space->sites.count; i++) {
        if (!reading->sites[i].bytes)
            continue;
        enum site_tag category = site_category(space, &space->sites.items[i]);
        has_any |= category != TAG_NONE;
        bytes[category == TAG_NONE ? TAG_OTHER : category] += reading->sites[i].bytes;
    }
    return has_any;
}
