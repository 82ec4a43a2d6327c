/* Finds what keeps each tensor alive, and hands that to the collector. During an inspection. */
#pragma once

#include "collector/inlet/queries.h"
#include "preload/tensors/torch.h"

/* It ends within two seconds of `start_ns`, on the monotonic clock. `everything` is the result of
 * list_all_objects; `lines` and the result are those of query_add_search. */
int holders_search(const struct inspection *inspection, object *everything,
                   enum search_reason reason, uint64_t start_ns, struct text *lines);
