/* Follows autograd's graphs to the tensors that they have saved. During an inspection. */
#pragma once

#include "preload/tensors/web.h"

/* Reaches what a tensor's graph, or a node of one, leads to. Other nodes lead nowhere. */
void graph_follow(struct web *web, uint32_t number);
/* `saved` is a SavedTensor, a tuple of them, or NULL. */
void graph_reach_saved(struct hop hop, object *saved);
