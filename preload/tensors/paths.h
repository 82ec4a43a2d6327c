/* Spells the way to an object as the user would: `trainer.history[*].logits`. It takes the names of
 * variables and attributes, and never a key or a value. During an inspection. */
#pragma once

#include "preload/tensors/web.h"

void path_spell(const struct web *web, const struct node *node, struct holder_name *holder);
/* Shortens a holder's path to the steps that it shares with another. */
void path_keep_common(char *path, const char *other);
