#include "report/analysis/category.h"

#include "common/pool_names.h"
#include "report/base/words.h"
#include "report/symbols/symbols.h"

#include <string.h>

/* The strongest rule that fits any frame decides; among equals, the innermost frame's. */
enum strength { WEAK, PLAIN, STRONG };

struct rule {
    const char *file, *function;
    enum site_tag category;
    enum strength strength;
};

/* `file` is any part of the path, and `function` the end of the name. */
static const struct rule python_rules[] = {
    /* torch.compile runs the backward pass as a module, which has a `forward` like any other. */
    {"torch/_functorch/", "backward", TAG_GRADIENT, STRONG},
    {"torch/optim/", "", TAG_OPTIMIZER, PLAIN},
    {"torch/autograd/", "backward", TAG_GRADIENT, PLAIN},
    {"torch/autograd/", "grad", TAG_GRADIENT, PLAIN},
    {"torch/nn/modules/", "__init__", TAG_PARAMETER, PLAIN},
    {"torch/nn/modules/module.py", "_apply", TAG_PARAMETER, PLAIN},
    {"torch/nn/parameter.py", "", TAG_PARAMETER, PLAIN},
    {"torch/nn/modules/module.py", "_call_impl", TAG_ACTIVATION, PLAIN},
    {"", "forward", TAG_ACTIVATION, PLAIN},
    {"torch/nn/functional.py", "", TAG_ACTIVATION, WEAK},
    {"", "__init__", TAG_PARAMETER, WEAK},
};

/* `file` is the start of the module's name, and `function` the start of the function's. */
static const struct rule native_rules[] = {
    /* Scratch space for cuBLAS is no tensor, whichever pass needs it. */
    {"libtorch_cuda", "at::cuda::allocateCUDABlasWorkspace", TAG_OTHER, STRONG},
    {"libtorch_cuda", "at::cuda::getCurrentCUDABlasHandle", TAG_OTHER, STRONG},
    /* The buckets of DistributedDataParallel. */
    {"libtorch_cpu", "c10d::Reducer::initialize_buckets", TAG_GRADIENT, PLAIN},
    /* The backward pass runs on a thread of its own, under no Python frame. */
    {"libtorch_cpu", "torch::autograd::Engine::", TAG_GRADIENT, PLAIN},
};

static const struct rule *python_rule(const struct symbol *symbol)
{
    for (size_t i = 0; symbol->file && symbol->function && i < COUNT_OF(python_rules); i++)
        if (strstr(symbol->file, python_rules[i].file) &&
            ends_with(symbol->function, python_rules[i].function))
            return &python_rules[i];
    return NULL;
}

/* Names are slow to find, so the module is checked first. */
static const struct rule *native_rule(struct location *location)
{
    const char *module = location->module ? path_name(location->module->path) : "";
    for (size_t i = 0; i < COUNT_OF(native_rules); i++)
        if (starts_with(module, native_rules[i].file))
            location_for_each_symbol (symbol, location)
                if (symbol->function && starts_with(symbol->function, native_rules[i].function))
                    return &native_rules[i];
    return NULL;
}

static enum site_tag infer(const struct frame *stack)
{
    const struct rule *best = NULL;
    stack_for_each (frame, stack) {
        struct location *location = frame->location;
        const struct rule *rule = location->kind == LOCATION_PYTHON
                                      ? python_rule(location->symbols.items)
                                      : native_rule(location);
        if (rule && (!best || rule->strength > best->strength))
            best = rule;
    }
    return best ? best->category : TAG_OTHER;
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
