#include "preload/tensors/web.h"

#include "common/system.h"

/* A node costs about 60 bytes. Listing stops sooner than the search, which so has room left. */
enum { MOST_LISTED = 2000000, MOST_NODES = 3000000, WORK_PER_CLOCK = 256 };

struct step {
    struct web *web;
    uint32_t from;
    bool is_graph;
};

void web_deinit(struct web *web)
{
    vector_for_each (node, &web->nodes)
        python.Py_DecRef(node->value);
    vector_deinit(&web->nodes);
    vector_deinit(&web->roots);
    vector_deinit(&web->reached);
    map_deinit(&web->numbers);
    map_deinit(&web->classes);
}

bool web_may_go_on(struct web *web)
{
    if (++web->work % WORK_PER_CLOCK == 0 && system_clock_ns(CLOCK_MONOTONIC) > web->deadline_ns)
        web->has_given_up = true;
    return !web->has_given_up;
}

struct node *web_find(const struct web *web, const object *value)
{
    const struct map_entry *entry = map_find(&web->numbers, (uintptr_t)value);
    return entry ? &web->nodes.items[entry->value] : NULL;
}

static enum node_class class_of(struct web *web, const object *value)
{
    object *type = type_of(value);
    struct map_entry *entry = map_insert(&web->classes, (uintptr_t)type);
    if (entry && !entry->value)
        entry->value = is_instance(value, torch.tensor)      ? CLASS_TENSOR
                       : is_instance(value, torch.module)    ? CLASS_MODULE
                       : type_getter(type, "next_functions") ? CLASS_GRAPH_NODE
                                                             : CLASS_PLAIN;
    return entry ? entry->value : CLASS_PLAIN;
}

/* Finds or adds it, which moves the nodes. What the collector does not track leads to no tensor. */
static struct node *node_of(struct web *web, object *value)
{
    if (!value || !python.PyObject_GC_IsTracked(value))
        return NULL;
    struct node *node = web_find(web, value);
    if (node)
        return node;
    struct map_entry *entry =
        web->nodes.count < MOST_NODES && vector_reserve(&web->nodes, web->nodes.count + 1)
            ? map_insert(&web->numbers, (uintptr_t)value)
            : NULL;
    if (!entry) {
        web->has_given_up = true;
        return NULL;
    }
    entry->value = web->nodes.count;
    struct node made =
        (struct node){value, .outside_references = PYTHON_MEMBER(int32_t, value, 0) & INT32_MAX,
                      .class = class_of(web, value)};
    python.Py_IncRef(value);
    return vector_push(&web->nodes, made);
}

static int count_reference(object *value, void *context)
{
    struct node *node = node_of(context, value);
    if (node)
        node->outside_references--;
    return !web_may_go_on(context);
}

void web_count_references(struct web *web, object *everything)
{
    ssize_t count = everything ? python.PyList_Size(everything) : 0;
    if (!everything || count > MOST_LISTED)
        return;
    python_traverse(everything, count_reference, web);
    vector_for_each (node, &web->nodes)
        node->is_listed = true;
    for (size_t i = 0; i < web->nodes.count && web_may_go_on(web); i++)
        python_traverse(web->nodes.items[i].value, count_reference, web);
    web->is_counted = !web->has_given_up;
}

static void reach(struct step step, object *value);

/* Returns the number of the container's node, through which its contents are reached at once. */
static struct step open_container(struct step step, object *container)
{
    reach(step, container);
    const struct node *node = container ? web_find(step.web, container) : NULL;
    step.from = node ? node - step.web->nodes.items : step.from;
    return step;
}

/* A module's parts count as one step away, so that nothing has a shorter way to a few of them. */
static void reach_parts(struct web *web, uint32_t module)
{
    static const char *const registries[] = {"_parameters", "_buffers", "_modules"};
    object *attributes = python_attributes(web->nodes.items[module].value);
    struct step inside = open_container((struct step){web, module, false}, attributes);
    for (size_t i = 0; i < sizeof registries / sizeof *registries; i++) {
        object *registry = python_item(attributes, registries[i]);
        struct step step = open_container(inside, registry);
        dict_for_each (name, part, registry)
            reach(step, part);
    }
}

static void set_way(struct web *web, struct node *node, enum way way, uint32_t from, int steps)
{
    uint32_t number = node - web->nodes.items;
    node->way = way;
    node->from = from;
    node->steps = steps;
    web->has_given_up |= !vector_push(&web->reached, number);
    if (node->class == CLASS_MODULE && way <= WAY_STEP)
        reach_parts(web, number);
}

static void reach(struct step step, object *value)
{
    struct node *node = node_of(step.web, value);
    if (!node || node->way)
        return;
    struct node *from = &step.web->nodes.items[step.from];
    from->children++;
    if (from->way >= WAY_BELOW)
        set_way(step.web, node, step.is_graph ? WAY_GRAPH : from->way, from->from, 0);
    else if (step.is_graph || from->steps == MAX_WAY - 1)
        set_way(step.web, node, step.is_graph ? WAY_GRAPH : WAY_BELOW, step.from, 0);
    else
        set_way(step.web, node, WAY_STEP, step.from, from->steps + 1);
}

static void reach_owned(struct step step, object *value)
{
    reach(step, value);
    python.Py_DecRef(value);
}

/* A SavedTensor's `data` is the tensor, or what a hook packed. To unpack it would run that hook. */
static void reach_saved(struct step step, object *saved)
{
    if (type_has(type_of(saved), IS_TUPLE)) {
        for (ssize_t i = 0; i < python.PyTuple_Size(saved); i++)
            reach_saved(step, python.PyTuple_GetItem(saved, i));
    } else if (saved) {
        reach_owned(step, python_result(python.PyObject_GetAttrString(saved, "data")));
        reach_owned(step, python_result(python.PyObject_GetAttrString(saved, "unpack_hook")));
    }
}

/* Checkpointing keeps its inputs as SavedTensors. One of the program's own may dangle. */
static int take_step(object *value, void *context)
{
    const struct step *step = context;
    if (type_of(value) == torch.saved_tensor && step->web->nodes.items[step->from].way == WAY_GRAPH)
        reach_saved(*step, value);
    else
        reach(*step, value);
    return !web_may_go_on(step->web);
}

void web_close(struct web *web, object *globals)
{
    struct node *node = node_of(web, globals);
    if (node)
        node->way = WAY_CLOSED;
}

void web_add_root(struct web *web, object *value, struct root root)
{
    struct node *node = web_may_go_on(web) ? node_of(web, value) : NULL;
    if (!node || node->way)
        return;
    if (vector_push(&web->roots, root))
        set_way(web, node, WAY_ROOT, web->roots.count - 1, 0);
}

static void follow_references(struct web *web, uint32_t number)
{
    struct node node = web->nodes.items[number];
    struct step step = {web, number, false};
    python_traverse(node.value, take_step, &step);
    if (node.class == CLASS_TENSOR && !web->inspection->is_in_backward) {
        reach_owned(step, tensor_base(node.value));
        reach_owned(step, tensor_gradient(node.value));
    }
}

void web_spread(struct web *web, int steps)
{
    while (steps-- && web->next_plain < web->reached.count && web_may_go_on(web))
        for (size_t end = web->reached.count; web->next_plain < end && web_may_go_on(web);)
            follow_references(web, web->reached.items[web->next_plain++]);
}

static void follow_getter(struct step step, object *value, const struct getter *getter)
{
    if (strncmp(getter->name, "_raw_saved_", strlen("_raw_saved_")) == 0) {
        OWNED object *saved = torch_get(value, getter);
        reach_saved(step, saved);
    } else if (strcmp(getter->name, "variable") == 0) {
        reach_owned(step, torch_get(value, getter));
    } else if (strcmp(getter->name, "next_functions") == 0) {
        OWNED object *edges = torch_get(value, getter);
        for (ssize_t i = 0; type_has(type_of(edges), IS_TUPLE) && i < python.PyTuple_Size(edges);
             i++)
            reach(step, python_result(python.PyTuple_GetItem(python.PyTuple_GetItem(edges, i), 0)));
    }
}

static void follow_graph(struct web *web, uint32_t number)
{
    struct node node = web->nodes.items[number];
    struct step step = {web, number, true};
    if (node.class == CLASS_TENSOR)
        reach_owned(step, tensor_graph(node.value));
    for (object *type = node.class == CLASS_GRAPH_NODE ? type_of(node.value) : NULL; type;
         type = python.PyType_GetSlot(type, SLOT_BASE))
        for (const struct getter *getter = python.PyType_GetSlot(type, SLOT_GETTERS);
             getter && getter->name; getter++)
            follow_getter(step, node.value, getter);
}

void web_spread_fully(struct web *web)
{
    web_spread(web, INT32_MAX);
    while (!web->inspection->is_in_backward && web->next_graph < web->reached.count &&
           web_may_go_on(web)) {
        follow_graph(web, web->reached.items[web->next_graph++]);
        web_spread(web, INT32_MAX);
    }
}

struct flood {
    struct web *web;
    VECTOR(object *) waiting;
};

static int mark_alive(object *value, void *context)
{
    struct flood *flood = context;
    struct node *node = web_find(flood->web, value);
    if (node && !node->way && !node->is_alive) {
        node->is_alive = true;
        flood->web->has_given_up |= !vector_push(&flood->waiting, value);
    }
    return !web_may_go_on(flood->web);
}

/* Python's collector decides in the same way. */
static void tell_garbage(struct web *web)
{
    struct flood flood = {.web = web};
    vector_for_each (node, &web->nodes)
        if (node->outside_references > 0 || !node->is_listed)
            mark_alive(node->value, &flood);
    while (flood.waiting.count && web_may_go_on(web))
        python_traverse(flood.waiting.items[--flood.waiting.count], mark_alive, &flood);
    vector_deinit(&flood.waiting);
}

/* The root gives its holder a type's name, so an instance of a class comes before a built-in, and
 * the tensors themselves come last. */
static int rank_as_root(const struct node *node)
{
    return node->class == CLASS_TENSOR || node->class == CLASS_GRAPH_NODE ? 2
           : type_has(type_of(node->value), IS_HEAP_TYPE)                 ? 0
                                                                          : 1;
}

void web_reach_rest(struct web *web)
{
    size_t count = web->is_counted ? web->nodes.count : 0;
    if (count)
        tell_garbage(web);
    /* The graph of a tensor that is garbage may hold others, which then seem to be held by C++. */
    for (enum holder_kind kind = HOLDER_GARBAGE; kind <= HOLDER_NATIVE; kind++) {
        for (int rank = 0; rank < 3; rank++) {
            for (size_t i = 0; i < count; i++) {
                const struct node *node = &web->nodes.items[i];
                if (node->way || rank_as_root(node) != rank ||
                    (kind == HOLDER_GARBAGE ? node->is_alive : node->outside_references <= 0))
                    continue;
                web_add_root(web, node->value, (struct root){.kind = kind});
                web_spread(web, INT32_MAX);
            }
        }
        web_spread_fully(web);
    }
}
