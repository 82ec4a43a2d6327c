/* What became of contexts by routes that we cannot see. The calling thread, inside a hook. */
#pragma once

#include "preload/cuda/call.h"

/* A call has just succeeded in this context. If the device has none that we know, it is taken to be
 * the primary one. */
void contexts_adopt(int ordinal, CUcontext handle);
/* Ends each primary context that the driver says is no longer active. */
void contexts_notice_resets(struct call *call);
