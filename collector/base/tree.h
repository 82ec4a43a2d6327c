/* An ordered set of nodes that are embedded in their owners, for look-ups by address range. Zero is
 * empty. One thread at a time. */
#pragma once

#include <stdint.h>

struct tree_node {
    uint64_t key; /* distinct within a tree */
    struct tree_node *left, *right;
};

struct tree {
    struct tree_node *root;
};

void tree_insert(struct tree *tree, struct tree_node *node);
void tree_remove(struct tree *tree, struct tree_node *node);
/* The node with the highest key at or below `key`, or NULL. */
struct tree_node *tree_floor(const struct tree *tree, uint64_t key);
/* The node with the lowest key at or above `key`, or NULL. */
struct tree_node *tree_ceiling(const struct tree *tree, uint64_t key);
