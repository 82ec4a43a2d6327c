/* The event that hooks send to the collector. Any thread. */
#pragma once

#include "common/space_kind.h"

#include <stdint.h>

enum action_type {
    ACTION_ALLOC,   /* stamped after the real call */
    ACTION_FREE,    /* stamped before the real call; for mmap, `bytes` is the range's length */
    ACTION_RESTORE, /* this thread's last release of this kind failed */
    ACTION_REMAP,   /* mmap: what this thread last released now lies here */
    ACTION_RESERVE, /* mmap: an anonymous range that is not accessible yet */
    ACTION_PROTECT, /* mmap: a range's protection changed; the payload is a bool, "accessible" */
    ACTION_THREAD,  /* the ring now belongs to the thread whose id is `address` */
    ACTION_NOTE,    /* the payload is its text; `bytes` is its unmeasured kinds */
    ACTION_FIRST_GPU = 32,    /* collector/inlet/gpu_events.h */
    ACTION_FIRST_SCOPE = 128, /* collector/scopes/actions.h */
};

struct memory_action {
    uint64_t order; /* the stamp; see order.h */
    uint64_t address;
    uint64_t bytes;
    uint32_t stack; /* a frame of frames.h, or 0 */
    uint8_t type;
    uint8_t kind; /* enum space_kind */
    /* The payload fills the ring's next slots, and is published together with the event. */
    uint16_t payload_bytes;
};
_Static_assert(sizeof(struct memory_action) == 32, "two events fill a cache line");

enum { MAX_PAYLOAD_BYTES = 16384 };
/* The `bytes` of a host Free that a Restore may follow. */
enum { FREE_MAY_FAIL = 1 };
