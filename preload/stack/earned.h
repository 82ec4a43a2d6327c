/* The stacks of host blocks once the budget for whole ones is spent. A block gets the longest stack
 * that blocks like it have earned by what they hold. Each thread uses its own walker. */
#pragma once

#include "preload/stack/stack.h"

#include <stddef.h>

uint32_t earned_stack_take(struct stack_walker *walker, struct stack_start start, const void *block,
                           size_t bytes);
