/* A treap without recursion, since a thread with a tiny stack may drain. */
#include "collector/base/tree.h"

#include "common/invariant.h"

static uint64_t priority(const struct tree_node *node)
{
    uint64_t mixed = node->key * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
}

static struct tree_node **child_towards(struct tree_node *parent, uint64_t key)
{
    return key < parent->key ? &parent->left : &parent->right;
}

void tree_insert(struct tree *tree, struct tree_node *node)
{
    INVARIANT(!tree_floor(tree, node->key) || tree_floor(tree, node->key)->key != node->key);
    struct tree_node **link = &tree->root;
    while (*link && priority(*link) > priority(node))
        link = child_towards(*link, node->key);

    /* Split the subtree that the node displaces into its two children. */
    struct tree_node *rest = *link, **lower = &node->left, **higher = &node->right;
    *link = node;
    while (rest) {
        if (rest->key < node->key) {
            *lower = rest;
            lower = &rest->right;
            rest = rest->right;
        } else {
            *higher = rest;
            higher = &rest->left;
            rest = rest->left;
        }
    }
    *lower = *higher = NULL;
}

void tree_remove(struct tree *tree, struct tree_node *node)
{
    struct tree_node **link = &tree->root;
    while (*link != node)
        link = child_towards(*link, node->key);

    struct tree_node *lower = node->left, *higher = node->right;
    while (lower && higher) {
        if (priority(lower) > priority(higher)) {
            *link = lower;
            link = &lower->right;
            lower = lower->right;
        } else {
            *link = higher;
            link = &higher->left;
            higher = higher->left;
        }
    }
    *link = lower ? lower : higher;
}

struct tree_node *tree_floor(const struct tree *tree, uint64_t key)
{
    struct tree_node *best = NULL;
    for (struct tree_node *node = tree->root; node; node = *child_towards(node, key))
        if (node->key <= key)
            best = node;
    return best;
}

struct tree_node *tree_ceiling(const struct tree *tree, uint64_t key)
{
    struct tree_node *best = NULL;
    for (struct tree_node *node = tree->root; node;
         node = node->key < key ? node->right : node->left)
        if (node->key >= key)
            best = node;
    return best;
}
