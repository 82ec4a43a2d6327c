/* Tells the collector of the contexts that we learn of. The calling thread, inside a hook. */
#pragma once

#include "preload/cuda/devices.h"

void contexts_announce(struct known_device *device, struct known_context context, uint32_t stack);
/* A call has just succeeded in this context. If the device has none that we know, it is taken to be
 * the primary one. */
void contexts_adopt(int ordinal, CUcontext handle);
