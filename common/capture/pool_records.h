/* The records of pools; see records.h for the notation. A segment is a block of CUDA's in which a
 * pool has placed a block of its own. */
#pragma once

// clang-format off
#define POOL_RECORDS(X) \
    X(43, POOL, pool) \
    X(44, BACKING, backing) \
    X(45, BACKING_SITE, backing_site) \
    X(46, OOM_SURVIVOR, oom_survivor) \
    X(47, LAYOUT, layout) \
    X(48, LAYOUT_BLOCK, layout_block)

/* Key: space. It may come before that space, as may all the records here. */
#define POOL_FIELDS(INT, TEXT) \
    INT(space) \
    INT(reserved_bytes)     /* this and the next: may be unknown */ \
    INT(reserved_peak_bytes) \
    INT(is_unmapped)        /* the space holds another's blocks while their memory is unmapped */

/* A pool's segments in one space, at a mark of that space. Key: pool_space, space, mark. */
#define BACKING_FIELDS(INT, TEXT) \
    INT(pool_space) \
    INT(space) \
    INT(mark)               /* enum mark_id, or BREAKDOWN_AT_END */ \
    INT(segment_bytes) \
    INT(used_bytes)         /* by its blocks; unknown if another pool's lie between them */ \
    INT(rounding_bytes)     /* that its blocks keep from other use */ \
    INT(claimed_bytes)      /* the part of the segments that is the pool's */

/* How much of all that a site allocated became a pool's segments. Key: pool_space, space, site. */
#define BACKING_SITE_FIELDS(INT, TEXT) \
    INT(pool_space) \
    INT(space) \
    INT(site) \
    INT(bytes)

/* A site whose blocks lay in mostly idle segments. Belongs to the oom record before it. */
#define OOM_SURVIVOR_FIELDS(INT, TEXT) \
    INT(stack) \
    INT(blocks) \
    INT(bytes) \
    INT(idle_bytes)         /* its share of what was unused in those segments */

/* Begins the list of the pools' segments, and of the blocks in them, when the process ended. It
 * replaces any earlier list. A very long one is cut short. */
#define LAYOUT_FIELDS(INT, TEXT) \
    INT(time_ns)

#define LAYOUT_BLOCK_FIELDS(INT, TEXT) \
    INT(space)              /* the pool's */ \
    INT(segment)            /* enum segment_kind */ \
    INT(address) \
    INT(bytes) \
    INT(allocated_ns) \
    INT(stack)
// clang-format on

enum segment_kind { NO_SEGMENT, SEGMENT_ALLOCATED, SEGMENT_MAPPED };
