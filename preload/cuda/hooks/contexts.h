/* What the hooks of contexts share with the runtime's. The calling thread, inside a hook. */
#pragma once

#include "preload/cuda/call.h"

/* Ends each primary context that the driver says is no longer active. */
void contexts_notice_resets(struct call *call);
