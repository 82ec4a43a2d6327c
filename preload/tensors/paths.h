/* Spells the way to an object as the user would: `trainer.history[*].logits`. It takes the names of
 * variables and attributes, and never a key or a value. During an inspection. */
#pragma once

#include "preload/tensors/web.h"

struct path {
    struct holder_name name;
    /* Objects whose paths are equal this far have one holder: up to the largest container. */
    size_t stem_bytes;
};

void path_spell(const struct web *web, const struct node *node, struct path *path);
/* Shortens a holder's path to the steps that it shares with another. */
void path_keep_common(char *path, const char *other);
