/* The web of Python's objects and autograd's nodes, and the shortest way to each of them. During an
 * inspection. It holds a reference to each object until web_deinit. */
#pragma once

#include "collector/base/map.h"
#include "collector/base/vector.h"
#include "collector/inlet/tensor_events.h"
#include "preload/tensors/torch.h"

enum { MAX_WAY = 64 };

enum node_class { CLASS_PLAIN = 1, CLASS_TENSOR, CLASS_MODULE, CLASS_GRAPH_NODE };

enum way {
    WAY_NONE,
    WAY_CLOSED, /* a module's globals, which are roots and never a step */
    WAY_ROOT,   /* `from` is the number of a root */
    WAY_STEP,   /* `from` is the node that refers to it */
    WAY_BELOW,  /* `from` is the last node of its way that is worth a name */
    WAY_GRAPH,  /* the same, and an autograd graph lies between them */
};

struct node {
    object *value;
    uint32_t from;
    int32_t outside_references; /* from what is no node, such as C code */
    uint32_t children;          /* that were reached through it */
    uint16_t height;            /* of a graph's node: its longest chain that was seen, or 0 */
    uint8_t way, class, steps;
    bool is_listed; /* by Python's collector */
    bool is_alive;
};

/* Its pointers are borrowed, and may be NULL. */
struct root {
    enum holder_kind kind;
    const char *name, *module_name;
    object *code;
};

/* Zero is empty, but for `inspection` and the deadline. */
struct web {
    const struct inspection *inspection;
    uint64_t deadline_ns, work;
    bool has_given_up, is_counted; /* the second: `outside_references` can be trusted */
    bool has_deep_graph;           /* so no more graphs are followed */
    VECTOR(struct node) nodes;
    VECTOR(struct root) roots;
    VECTOR(uint32_t) reached; /* in order */
    size_t next_plain, next_graph;
    struct map numbers, classes; /* by object; by type */
};

/* A step from a node that has been reached. */
struct hop {
    struct web *web;
    uint32_t from;
    bool is_graph;
};

void web_deinit(struct web *web);
/* Counts one step of work. False once the time is up. */
bool web_may_go_on(struct web *web);
/* Takes in a list of all objects, and finds out which of them something outside refers to. */
void web_count_references(struct web *web, object *everything);

/* NULL unless it is a node. It does not look at the object. */
struct node *web_find(const struct web *web, const object *value);
void web_close(struct web *web, object *globals);
/* Nothing happens to an object that has been reached already. */
void web_add_root(struct web *web, object *value, struct root root);
/* The same goes for these, which also take NULL. The second drops the caller's reference. */
void web_reach(struct hop hop, object *value);
void web_reach_owned(struct hop hop, object *value);

/* Follows Python's references, by this many steps at most. */
void web_spread(struct web *web, int steps);
/* Follows all references, and then autograd's. */
void web_spread_fully(struct web *web);
/* Once the variables are done: reaches what is left, from garbage and from C code. */
void web_reach_rest(struct web *web);
