/* Whether a backward pass is running. Autograd then changes gradients and graphs without the GIL.
 * Any thread that holds the GIL, once PyTorch's objects are found. */
#pragma once

#include <stdbool.h>

/* From now on, also sees the passes of a program that calls autograd's engine itself. False if the
 * engine is not recognised. Once. */
bool backward_watch(void);
bool backward_is_running(void);
