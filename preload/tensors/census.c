#include "preload/tensors/census.h"

#include "collector/base/map.h"
#include "collector/base/vector.h"
#include "collector/frames/memo.h"
#include "collector/inlet/tensor_events.h"
#include "common/text.h"
#include "preload/tensors/watched.h"

enum { BATCH = 256, MOST_NESTING = 32, STATE_NESTING = 4, MOST_LAYERS = 1 << 18 };

/* One inspection happens at a time, and a thread's stack may be small. */
static struct {
    const struct inspection *inspection;
    uint64_t number;
    struct tensor_label labels[BATCH];
    size_t count;
    struct map layers; /* by parameter */
    char name[MAX_LAYER_BYTES];
} census;
static struct map layers_by_name;

static void push(enum action_type type, const void *payload, size_t bytes)
{
    thread_push(census.inspection->thread,
                (struct memory_action){.type = type, .payload_bytes = bytes}, payload);
}

static void flush_labels(void)
{
    if (census.count)
        push(TENSOR_LABELS, census.labels, census.count * sizeof *census.labels);
    census.count = 0;
}

static uint32_t layer_named(const char *name)
{
    uint64_t hash = 1;
    for (const char *next = name; *next; next++)
        hash = memo_mix(hash, (uint8_t)*next);
    struct map_entry *entry = layers_by_name.count < MOST_LAYERS
                                  ? map_insert(&layers_by_name, hash | 1)
                                  : map_find(&layers_by_name, hash | 1);
    if (entry && !entry->value) {
        entry->value = layers_by_name.count;
        push(TENSOR_LAYER, name, strlen(name) + 1);
    }
    return entry ? entry->value : NO_LAYER;
}

struct labelling {
    uint32_t layer, category;
    int nesting;
};

/* Looks into containers, and into a tensor that only wraps others, such as a DTensor. */
static int label(object *value, void *context)
{
    struct labelling inner = *(const struct labelling *)context;
    uint64_t address = tensor_address(value);
    object *type = type_of(value);
    if (address) {
        census.labels[census.count++] = (struct tensor_label){address, inner.layer, inner.category};
        if (census.count == BATCH)
            flush_labels();
    } else if (inner.nesting-- && (is_instance(value, torch.tensor) || type_has(type, IS_DICT) ||
                                   type_has(type, IS_LIST) || type_has(type, IS_TUPLE))) {
        python_traverse(value, label, &inner);
    }
    return 0;
}

static void label_as(object *value, uint32_t layer, enum site_tag category)
{
    if (!census.inspection->is_in_backward)
        label(value, &(struct labelling){layer, category, STATE_NESTING});
}

static void label_gradient(object *tensor, uint32_t layer)
{
    OWNED object *gradient = tensor_gradient(tensor);
    label_as(gradient, layer, TAG_GRADIENT);
}

static void label_parameter(object *parameter, uint32_t layer)
{
    if (census.inspection->is_in_backward || !is_instance(parameter, torch.tensor) ||
        map_find(&census.layers, (uintptr_t)parameter))
        return;
    struct map_entry *entry = map_insert(&census.layers, (uintptr_t)parameter);
    if (entry)
        entry->value = layer;
    label_as(parameter, layer, TAG_PARAMETER);
    label_gradient(parameter, layer);
}

static struct watched *watch_module(object *value)
{
    return is_instance(value, torch.module) ? watched_add(value) : NULL;
}

/* Its name is the first `length` bytes of census.name. */
static void count_module(object *module, size_t length, int nesting)
{
    struct watched *watched = watch_module(module);
    if (!watched || watched->seen_in == census.number || nesting > MOST_NESTING)
        return;
    watched->seen_in = census.number;
    census.name[length] = 0;
    watched_set_layer(watched, layer_named(census.name));
    object *attributes = python_attributes(module);
    dict_for_each (name, parameter, python_item(attributes, "_parameters"))
        label_parameter(parameter, watched->layer);
    dict_for_each (name, buffer, python_item(attributes, "_buffers"))
        label_as(buffer, watched->layer, TAG_OTHER);
    dict_for_each (name, child, python_item(attributes, "_modules")) {
        struct text rest = text_in(census.name + length, sizeof census.name - length);
        text_format(&rest, "%s%s", length ? "." : "", python_text(name));
        count_module(child, length + rest.length, nesting + 1);
    }
}

/* A module is named from the oldest root that leads to it. */
static void count_modules(void)
{
    for (struct watched *watched = watched_list; watched; watched = watched->next) {
        OWNED object *value = watched_object(watched);
        dict_for_each (name, child, python_item(python_attributes(value), "_modules")) {
            struct watched *entry = child != value ? watch_module(child) : NULL;
            if (entry)
                entry->child_in = census.number;
        }
    }
    /* The second round is for modules that are each other's children. */
    for (int round = 0; round < 2; round++) {
        for (struct watched *watched = watched_list; watched; watched = watched->next) {
            if (watched->seen_in == census.number || (!round && watched->child_in == census.number))
                continue;
            OWNED object *value = watched_object(watched);
            count_module(value, 0, 0);
        }
    }
}

/* NULL past its end, and for an object that is no list. */
static object *list_item(object *list, ssize_t index)
{
    return type_has(type_of(list), IS_LIST) && index < python.PyList_Size(list)
               ? python.PyList_GetItem(list, index)
               : NULL;
}

#define list_for_each(item, list)                             \
    for (object * item, *list_ = (list); list_; list_ = NULL) \
        for (ssize_t index_ = 0; (item = list_item(list_, index_)); index_++)

static void count_group(object *group)
{
    list_for_each (parameter, python_item(group, "params"))
        label_parameter(parameter, NO_LAYER);
}

static void count_optimizer(object *optimizer)
{
    object *attributes = python_attributes(optimizer);
    list_for_each (group, python_item(attributes, "param_groups"))
        count_group(group);
    dict_for_each (parameter, state, python_item(attributes, "state")) {
        const struct map_entry *entry = map_find(&census.layers, (uintptr_t)parameter);
        label_as(state, entry ? entry->value : NO_LAYER, TAG_OPTIMIZER);
    }
}

void census_take(const struct inspection *inspection, object *everything)
{
    census.inspection = inspection;
    census.number++;
    list_for_each (value, everything)
        if (is_instance(value, torch.module) || is_instance(value, torch.optimizer))
            watched_add(value);
    count_modules();
    list_for_each (value, everything)
        if (is_instance(value, torch.parameter))
            label_parameter(value, NO_LAYER);
        else if (!inspection->is_in_backward && tensor_address(value))
            label_gradient(value, NO_LAYER);
    for (struct watched *watched = watched_list; watched; watched = watched->next) {
        OWNED object *value = watched->seen_in == census.number ? NULL : watched_object(watched);
        if (is_instance(value, torch.optimizer))
            count_optimizer(value);
    }
    flush_labels();
    if (!inspection->is_in_backward)
        push(TENSOR_CENSUS, NULL, 0);
    map_deinit(&census.layers);
}

bool module_has_parts(object *module)
{
    object *attributes = python_attributes(module), *key, *value;
    return python_next_item(python_item(attributes, "_modules"), &(ssize_t){0}, &key, &value) ||
           python_next_item(python_item(attributes, "_parameters"), &(ssize_t){0}, &key, &value);
}
