#include "report/analysis/category.h"

#include "common/pool_names.h"
#include "report/base/words.h"
#include "report/symbols/symbols.h"

#include <string.h>

const enum site_tag categories_in_order[CATEGORY_COUNT] = {
    TAG_PARAMETER, TAG_ACTIVATION, TAG_GRADIENT, TAG_OPTIMIZER, TAG_TEMPORARY, TAG_OTHER};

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
    {"libtorch_cpu", "c10d::Reducer::initialize_buckets", TAG_OTHER, PLAIN},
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

/* Once a census can tell parameters, a mere constructor is no sign of one. */
static enum site_tag infer(const struct frame *stack, bool has_had_census)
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
    if (!best || (has_had_census && best->category == TAG_PARAMETER && best->strength == WEAK))
        return TAG_OTHER;
    return best->category;
}

bool space_has_tensors(const struct space *space)
{
    return space->pool && strcmp(space->pool, TORCH_POOL) == 0;
}

static bool makes_temporaries(enum site_tag inferred)
{
    return inferred == TAG_GRADIENT || inferred == TAG_OPTIMIZER;
}

enum site_tag site_category(const struct space *space, const struct site *site)
{
    if (site_tag_category(site->tag))
        return site->tag;
    if (!space_has_tensors(space) || site->found_as)
        return site->found_as;
    enum site_tag inferred = infer(site->stack, space->has_had_census);
    bool is_found_elsewhere = space->found_categories >> inferred & 1;
    return makes_temporaries(inferred) && is_found_elsewhere ? TAG_TEMPORARY : inferred;
}

enum site_tag tensor_category(const struct space *space, const struct tensor *tensor)
{
    const struct site *site = &space->sites.items[tensor->site];
    if (tensor->found_as)
        return tensor->found_as;
    if (!space->has_had_census || tensor->evidence == EVIDENCE_LASTING)
        return site_category(space, site);
    enum site_tag inferred = infer(site->stack, true);
    /* No census runs during a backward pass, so such a block has outlasted its own. */
    if (tensor->evidence == EVIDENCE_RULED_OUT)
        return inferred == TAG_GRADIENT    ? TAG_OTHER
               : inferred == TAG_OPTIMIZER ? TAG_TEMPORARY
                                           : inferred;
    return makes_temporaries(inferred) && site->found_as != TAG_OPTIMIZER
               ? TAG_TEMPORARY
               : site_category(space, site);
}

static void add_category(struct categories *categories, enum site_tag category, int64_t bytes,
                         bool is_inferred)
{
    categories->are_known |= category != TAG_NONE;
    categories->bytes[category ?: TAG_OTHER] += bytes;
    categories->inferred |= (unsigned)is_inferred << category;
}

struct categories reading_categories(const struct space *space, const struct reading *reading)
{
    struct categories categories = {0};
    if (reading_lists_its_tensors(reading)) {
        array_for_each (row, &reading->tensors->rows)
            add_category(&categories, tensor_category(space, row), row->held.bytes, !row->found_as);
        return categories;
    }
    for (size_t i = 0; space->pool && reading->sites && i < space->sites.count; i++)
        if (reading->sites[i].bytes)
            add_category(&categories, site_category(space, &space->sites.items[i]),
                         reading->sites[i].bytes, space_has_tensors(space));
    return categories;
}
