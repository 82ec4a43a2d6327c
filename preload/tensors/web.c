#include "preload/tensors/web.h"

#include "common/system.h"
#include "preload/tensors/graphs.h"

/* A node costs about 60 bytes. Listing stops sooner than the search, which so has room left. */
enum { MOST_LISTED = 2000000, MOST_NODES = 3000000, WORK_PER_CLOCK = 256 };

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

/* Returns the number of the container's node, through which its contents are reached at once. */
static struct hop open_container(struct hop hop, object *container)
{
    web_reach(hop, container);
    const struct node *node = container ? web_find(hop.web, container) : NULL;
    hop.from = node ? node - hop.web->nodes.items : hop.from;
    return hop;
}

/* A module's parts count as one step away, so that nothing has a shorter way to a few of them. */
static void reach_parts(struct web *web, uint32_t module)
{
    static const char *const registries[] = {"_parameters", "_buffers", "_modules"};
    object *attributes = python_attributes(web->nodes.items[module].value);
    struct hop inside = open_container((struct hop){web, module, false}, attributes);
    for (size_t i = 0; i < sizeof registries / sizeof *registries; i++) {
        object *registry = python_item(attributes, registries[i]);
        struct hop hop = open_container(inside, registry);
        dict_for_each (name, part, registry)
            web_reach(hop, part);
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

void web_reach(struct hop hop, object *value)
{
    struct node *node = node_of(hop.web, value);
    if (!node || node->way)
        return;
    struct node *from = &hop.web->nodes.items[hop.from];
    from->children++;
    if (from->way >= WAY_BELOW)
        set_way(hop.web, node, hop.is_graph ? WAY_GRAPH : from->way, from->from, 0);
    else if (hop.is_graph || from->steps == MAX_WAY - 1)
        set_way(hop.web, node, hop.is_graph ? WAY_GRAPH : WAY_BELOW, hop.from, 0);
    else
        set_way(hop.web, node, WAY_STEP, hop.from, from->steps + 1);
}

void web_reach_owned(struct hop hop, object *value)
{
    web_reach(hop, value);
    python.Py_DecRef(value);
}

/* Checkpointing keeps its inputs as SavedTensors. One of the program's own may dangle. */
static int take_step(object *value, void *context)
{
    const struct hop *hop = context;
    if (type_of(value) == torch.saved_tensor && hop->web->nodes.items[hop->from].way == WAY_GRAPH)
        graph_reach_saved(*hop, value);
    else
        web_reach(*hop, value);
    return !web_may_go_on(hop->web);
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
    struct hop hop = {web, number, false};
    python_traverse(node.value, take_step, &hop);
    if (node.class == CLASS_TENSOR && !web->inspection->is_in_backward) {
        web_reach_owned(hop, tensor_base(node.value));
        web_reach_owned(hop, tensor_gradient(node.value));
    }
}

void web_spread(struct web *web, int steps)
{
    while (steps-- && web->next_plain < web->reached.count && web_may_go_on(web))
        for (size_t end = web->reached.count; web->next_plain < end && web_may_go_on(web);)
            follow_references(web, web->reached.items[web->next_plain++]);
}

void web_spread_fully(struct web *web)
{
    web_spread(web, INT32_MAX);
    while (!web->inspection->is_in_backward && web->next_graph < web->reached.count &&
           web_may_go_on(web)) {
        graph_follow(web, web->reached.items[web->next_graph++]);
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

/* Where graphs were left out, a reference from outside may well be one of theirs. */
static bool is_root_of(const struct web *web, const struct node *node, enum holder_kind kind)
{
    if (kind == HOLDER_GARBAGE)
        return !node->is_alive;
    return node->outside_references > 0 && !web->has_deep_graph && !web->inspection->is_in_backward;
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
                if (node->way || rank_as_root(node) != rank || !is_root_of(web, node, kind))
                    continue;
                web_add_root(web, node->value, (struct root){.kind = kind});
                web_spread(web, INT32_MAX);
            }
        }
        web_spread_fully(web);
    }
}
