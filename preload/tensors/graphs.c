/* To look at a node is to give it a Python object, which PyTorch may keep for the node's life. It
 * frees a chain of such nodes by recursion, with about 200 bytes of stack each. So a search must
 * leave no long chain of them: it goes down a graph depth first, and knows each node's height. */
#include "preload/tensors/graphs.h"

#include <sys/param.h>

/* Each search that is cut short halves it, as the next may add to the same chain. */
static size_t most_depth = 2048;

struct descent {
    VECTOR(struct visit {
        uint32_t node;
        object *edges;
        ssize_t next;
    })
    stack;
    bool is_too_high; /* it has joined a chain that was seen before */
};

/* A SavedTensor's `data` is the tensor, or what a hook packed. To unpack it would run that hook. */
void graph_reach_saved(struct hop hop, object *saved)
{
    if (type_has(type_of(saved), IS_TUPLE)) {
        for (ssize_t i = 0; i < python.PyTuple_Size(saved); i++)
            graph_reach_saved(hop, python.PyTuple_GetItem(saved, i));
    } else if (saved) {
        web_reach_owned(hop, python_result(python.PyObject_GetAttrString(saved, "data")));
        web_reach_owned(hop, python_result(python.PyObject_GetAttrString(saved, "unpack_hook")));
    }
}

static void enter(struct web *web, struct descent *descent, struct node *node)
{
    node->height = 1;
    if (descent->stack.count >= most_depth || descent->is_too_high) {
        web->has_deep_graph = true;
        return;
    }
    object *edges = torch_get(node->value, type_getter(type_of(node->value), "next_functions"));
    if (type_has(type_of(edges), IS_TUPLE) &&
        vector_reserve(&descent->stack, descent->stack.count + 1))
        vector_push(&descent->stack, (struct visit){node - web->nodes.items, edges, 0});
    else
        python.Py_DecRef(edges);
}

/* An edge is passed twice if its node is new: to go down, and then to take its height. */
static void take_edge(struct web *web, struct descent *descent, struct visit *visit)
{
    object *edge = python.PyTuple_GetItem(visit->edges, visit->next);
    object *value = python_result(python.PyTuple_GetItem(edge, 0));
    web_reach((struct hop){web, visit->node, true}, value);
    struct node *below = web_find(web, value), *node = &web->nodes.items[visit->node];
    if (below && below->class == CLASS_GRAPH_NODE && !below->height)
        return enter(web, descent, below);
    node->height = MAX(node->height, below ? below->height + 1 : 0);
    descent->is_too_high |= descent->stack.count + node->height > 2 * most_depth;
    visit->next++;
}

static void descend(struct web *web, struct node *head)
{
    struct descent descent = {0};
    enter(web, &descent, head);
    while (descent.stack.count) {
        struct visit *visit = &descent.stack.items[descent.stack.count - 1];
        if (visit->next < python.PyTuple_Size(visit->edges) && web_may_go_on(web)) {
            take_edge(web, &descent, visit);
        } else {
            python.Py_DecRef(visit->edges);
            descent.stack.count--;
        }
    }
    vector_deinit(&descent.stack);
    web->has_deep_graph |= descent.is_too_high;
    most_depth /= web->has_deep_graph ? 2 : 1;
}

static void follow_getter(struct hop hop, object *value, const struct getter *getter)
{
    if (strncmp(getter->name, "_raw_saved_", strlen("_raw_saved_")) == 0) {
        OWNED object *saved = torch_get(value, getter);
        graph_reach_saved(hop, saved);
    } else if (strcmp(getter->name, "variable") == 0) {
        web_reach_owned(hop, torch_get(value, getter));
    }
}

void graph_follow(struct web *web, uint32_t number)
{
    struct node node = web->nodes.items[number];
    struct hop hop = {web, number, true};
    struct node *top = &web->nodes.items[number];
    /* Down at once, so that no other head gets an object before this depth is known. */
    if (node.class == CLASS_TENSOR && !web->has_deep_graph) {
        OWNED object *head = tensor_graph(node.value);
        web_reach(hop, head);
        top = web_find(web, head);
    }
    if (top && top->class == CLASS_GRAPH_NODE && !top->height && !web->has_deep_graph)
        descend(web, top);
    for (object *type = node.class == CLASS_GRAPH_NODE ? type_of(node.value) : NULL; type;
         type = python.PyType_GetSlot(type, SLOT_BASE))
        for (const struct getter *getter = python.PyType_GetSlot(type, SLOT_GETTERS);
             getter && getter->name; getter++)
            follow_getter(hop, node.value, getter);
}
