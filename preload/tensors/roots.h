/* Reaches everything from the program's variables, the user's own first. During an inspection. */
#pragma once

#include "preload/tensors/web.h"

void roots_spread(struct web *web, enum search_reason reason);
