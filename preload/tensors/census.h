/* Names the layers of the watched modules, and tells the collector which blocks are parameters,
 * gradients and optimizers' state. During an inspection. */
#pragma once

#include "preload/tensors/torch.h"

/* It costs about a microsecond for each of those tensors. `everything` may be NULL; else it is a
 * list of objects, whose modules, optimizers and parameters count too. In a backward pass it only
 * names layers. */
void census_take(const struct inspection *inspection, object *everything);
/* False for a module with neither parameters nor children, such as a loss that each step makes. */
bool module_has_parts(object *module);
