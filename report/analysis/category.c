#include "report/analysis/category.h"

#include "report/base/words.h"
#include "report/symbols/symbols.h"

#include <string.h>

/* `file` is any part of the path, and `function` the end of the name. A weak rule names code that
 * is also run for other purposes, so it counts only if no other rule fits any frame. */
static const struct python_rule {
    const char *file, *function;
    enum site_tag category;
    bool is_weak;
} python_rules[] = {
    {"torch/optim/", "", TAG_OPTIMIZER, false},
    {"torch/autograd/", "backward", TAG_GRADIENT, false},
    {"torch/autograd/", "grad", TAG_GRADIENT, false},
    {"torch/nn/modules/", "__init__", TAG_PARAMETER, false},
    {"torch/nn/modules/module.py", "_apply", TAG_PARAMETER, false},
    {"torch/nn/parameter.py", "", TAG_PARAMETER, false},
    {"torch/nn/modules/module.py", "_call_impl", TAG_ACTIVATION, false},
    {"", "forward", TAG_ACTIVATION, false},
    {"torch/nn/functional.py", "", TAG_ACTIVATION, true},
    {"", "__init__", TAG_PARAMETER, true},
};

/* Each is the start of a function's name in one of PyTorch's own libraries. */
static const struct {
    const char *function;
    enum site_tag category;
} native_rules[] = {
    /* Scratch space for cuBLAS is no tensor, whichever pass needs it. */
    {"at::cuda::allocateCUDABlasWorkspace", TAG_OTHER},
    {"at::cuda::getCurrentCUDABlasHandle", TAG_OTHER},
    {"at::cuda::getNewWorkspace", TAG_OTHER},
    {"at::cuda::getNewCUDABlasLtWorkspace", TAG_OTHER},
    /* The buckets of DistributedDataParallel. */
    {"c10d::Reducer::initialize_buckets", TAG_GRADIENT},
    /* The backward pass runs on a thread of its own, under no Python frame. */
    {"torch::autograd::Engine::", TAG_GRADIENT},
};

static const struct python_rule *find_python_rule(const struct symbol *symbol)
{
    for (size_t i = 0; symbol->file && symbol->function && i < COUNT_OF(python_rules); i++)
        if (strstr(symbol->file, python_rules[i].file) &&
            ends_with(symbol->function, python_rules[i].function))
            return &python_rules[i];
    return NULL;
}

static enum site_tag native_category(struct location *location)
{
    if (!location->module || !starts_with(path_name(location->module->path), "libtorch_c"))
        return TAG_NONE;
    location_for_each_symbol (symbol, location)
        for (size_t i = 0; symbol->function && i < COUNT_OF(native_rules); i++)
            if (starts_with(symbol->function, native_rules[i].function))
                return native_rules[i].category;
    return TAG_NONE;
}

/* The innermost frame that fits a rule decides. */
static enum site_tag infer(const struct frame *stack)
{
    const struct python_rule *weak = NULL;
    stack_for_each (frame, stack) {
        if (frame->location->kind != LOCATION_PYTHON) {
            enum site_tag category = native_category(frame->location);
            if (category != TAG_NONE)
                return category;
            continue;
        }
        const struct python_rule *rule = find_python_rule(frame->location->symbols.items);
        if (rule && !rule->is_weak)
            return rule->category;
        weak = weak ? weak : rule;
    }
    return weak ? weak->category : TAG_OTHER;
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
