/* The events that open and close scopes. Any thread. A label is a payload, with its NUL. */
#pragma once

#include "collector/inlet/events.h"

enum scope_action_type {
    SCOPE_START = ACTION_FIRST_SCOPE, /* with a label; `address` is its id, which is never 0 */
    SCOPE_END,                        /* of the scope `address`, from any thread */
    SCOPE_PUSH,                       /* with a label, on this thread's stack number `bytes` */
    SCOPE_POP,                        /* from that stack */
};

enum { MAX_LABEL_BYTES = 255 };
