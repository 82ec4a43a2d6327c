/* The model of a process's pools; see pool_records.h. Part of model.h. */
#pragma once

#include "common/capture/format.h"
#include "report/model/stacks.h"

struct fill {
    int64_t segment_bytes; /* as far as they are the pool's */
    int64_t used_bytes;    /* may be unknown */
    int64_t rounding_bytes;
};

/* A pool's segments in one space. */
struct backing {
    const struct space *pool, *space;
    struct fill at[MARK_COUNT], at_end; /* by the marks of `space` */
    bool is_partial;                    /* it has had only a part of its segments */
    bool is_inferred;                   /* the capture is older than the records of segments */
};

struct survivor {
    const struct frame *stack;
    int64_t blocks, bytes, idle_bytes;
};

/* A pool's segment, or a block in one. */
struct placed_block {
    int64_t space; /* see process_space */
    enum segment_kind segment;
    uint64_t address;
    int64_t bytes, allocated_ns;
    const struct frame *stack;
};

NAMED_ARRAY(layout, struct placed_block);
