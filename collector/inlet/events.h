/* The events that hooks send to the collector. Any thread. */
#pragma once

#include "common/space_kind.h"

#include <stdint.h>

/* Each has a row in collector/collector.c. An allocation is stamped after the real call, and a
 * release before it. A comment that begins with a struct's name gives the payload. */
enum action_type {
    THREAD_START, /* the ring now belongs to the thread whose id is `address` */
    NOTE_ADD,     /* the payload is its text; `bytes` is its unmeasured kinds */
    CELL_ADD,     /* the Jupyter cell whose text has the hash `address` is number `bytes` */

    HOST_ALLOC,
    HOST_FREE,    /* `bytes` is whether it may fail */
    HOST_RESTORE, /* this thread's last such free failed */

    /* Each is about the range of `bytes` at `address`. */
    MMAP_MAP,
    MMAP_RESERVE, /* it is anonymous, and not accessible yet */
    MMAP_SHARE,   /* it is shared memory that has a name or a descriptor */
    MMAP_UNMAP,
    MMAP_DETACH,  /* an unmap of the whole segment that begins at `address` */
    MMAP_RESTORE, /* this thread's last unmap failed */
    MMAP_REMAP,   /* what this thread last unmapped now lies here */
    MMAP_PROTECT, /* the payload is a bool, "accessible" */

    GPU_ALLOC,         /* gpu_allocation */
    GPU_FREE,          /* gpu_release. One of the next two follows on its thread */
    GPU_RELEASED,      /* it succeeded */
    GPU_RESTORE,       /* it failed; `bytes` is whether the driver blamed the argument */
    GPU_HOLD,          /* gpu_hold: `address` and `bytes` keep VMM memory alive */
    GPU_RETAIN,        /* one more reference to the VMM handle `address` */
    GPU_OUT_OF_MEMORY, /* gpu_failure: `bytes` were refused */

    GPU_DEVICE,       /* gpu_identity */
    GPU_CONTEXT,      /* gpu_context: the context `address` was made */
    GPU_POLL,         /* gpu_poll */
    GPU_POLL_END,     /* `bytes` is whether this thread's poll overlapped no change of memory */
    GPU_POLL_SKIPPED, /* the free memory of the device `address` was wanted, and not read */
    GPU_LOAD,         /* gpu_load. It is sent before any later poll can be valid */

    GPU_KERNEL_NAME,  /* the payload names the function `address` */
    GPU_KERNEL_ALIAS, /* the function `address` has the name of the function `bytes` */
    GPU_LAUNCH,       /* gpu_launch of the function `address` on the stream `bytes` */
    GPU_TIMER,        /* the timer `address` times a launch of the function `bytes` */
    GPU_KERNEL_TIME,  /* the timer `address` took `bytes` nanoseconds */
    GPU_COPY,         /* gpu_copy of `bytes` */
    GPU_TOUCH,        /* gpu_copy, before the call: check its operands */

    GPU_WAIT,           /* gpu_target: this thread starts to wait for it */
    GPU_WAIT_END,       /* `bytes` is whether the wait succeeded */
    GPU_IDLE,           /* gpu_target: a query found it complete */
    GPU_EVENT_RECORD,   /* gpu_target: the event `address` stands for its work so far */
    GPU_EVENT_DESTROY,  /* of the event `address` */
    GPU_STREAM_DESTROY, /* of the stream `address` */

    GPU_GRAPH_SITE,    /* an allocation node was made for `address` and `bytes` */
    GPU_GRAPH,         /* the steps of the executable graph `address` follow */
    GPU_GRAPH_FLAGS,   /* they end, and `bytes` are added to its graph_flags */
    GPU_GRAPH_STEP,    /* gpu_step, the next of the graph `address` */
    GPU_GRAPH_ENABLE,  /* the payload is a bool, for the node `bytes` of the graph `address` */
    GPU_GRAPH_LAUNCH,  /* gpu_target, a stream */
    GPU_GRAPH_DESTROY, /* of the graph `address` */

    /* Each has a pool_event. `address` may be any id that is unique within the pool. */
    POOL_ALLOC,
    POOL_FREE,
    POOL_RESERVED,      /* it now has `bytes` in all, used or not */
    POOL_OUT_OF_MEMORY, /* `bytes` were refused */

    /* These are about pool:torch; see tensor_events.h. */
    TENSOR_SHAPE,   /* tensor_shape of the new block `address`, whose layer is `bytes` */
    TENSOR_REFUSED, /* tensor_shape of this thread's last POOL_OUT_OF_MEMORY */
    TENSOR_LAYER,   /* the payload names the next layer; the first is number 1 */
    TENSOR_LABELS,  /* an array of tensor_label */
    TENSOR_CENSUS,  /* the labels since the last one were those of a whole census */

    /* A label is a payload, with its NUL. */
    SCOPE_START, /* with a label; `address` is its id, which is never 0 */
    SCOPE_END,   /* of the scope `address`, from any thread */
    SCOPE_PUSH,  /* with a label, on this thread's stack number `bytes` */
    SCOPE_POP,   /* from that stack */
};

struct memory_action {
    uint64_t order; /* the stamp; see order.h */
    uint64_t address;
    uint64_t bytes;
    uint32_t stack; /* a frame of frames.h, or 0 */
    uint8_t type;
    uint8_t kind; /* enum space_kind, for CUDA's allocations and failures */
    /* The payload fills the ring's next slots, and is published together with the event. */
    uint16_t payload_bytes;
};
_Static_assert(sizeof(struct memory_action) == 32, "two events fill a cache line");

enum { MAX_PAYLOAD_BYTES = 16384, MAX_LABEL_BYTES = 255 };
