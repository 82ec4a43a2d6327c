/* The records of CUDA, and of running out of memory; see records.h for the notation. A stack is a
 * frame's number, and a figure that was not measured is unknown. */
#pragma once

// clang-format off
#define GPU_RECORDS(X) \
    X(32, PROBE, probe) \
    X(33, DEVICE, device) \
    X(34, CONTEXT, context) \
    X(35, BREAKDOWN, breakdown) \
    X(36, OOM, oom) \
    X(37, OOM_BLOCK, oom_block) \
    X(38, ERROR, error) \
    X(39, KERNEL, kernel) \
    X(40, TRANSFER, transfer) \
    X(41, RESET_SITE, reset_site) \
    X(42, FOOTPRINT_POINT, footprint_point)

/* Without this record the counts are 0 and the VRAM figures unknown. */
#define PROBE_FIELDS(INT, TEXT) \
    INT(allocations_total) \
    INT(oom_total) \
    INT(max_generation_observed) \
    INT(kernels_in_flight) \
    INT(kernels_total) \
    INT(vram_free_bytes) \
    INT(vram_total_bytes) \
    INT(graph_launches) \
    INT(kernels_estimated)  /* a graph with conditional or disabled nodes was launched */ \
    INT(errors_total)

/* Key: device, the process's own ordinal. */
#define DEVICE_FIELDS(INT, TEXT) \
    INT(device) \
    TEXT(uuid) \
    TEXT(name) \
    INT(capacity_bytes) \
    INT(generation) \
    INT(imported_bytes)     /* held now through IPC and imports; charged to the exporter */ \
    INT(imported_peak_bytes) \
    INT(unexplained_growth_bytes) /* 0 unless unexplained memory keeps growing */ \
    INT(unexplained_growth_since_ns) \
    INT(limit_bytes)        /* what the process may hold there, where that is less than all */ \
    INT(footprint_bytes)    /* the most that the process cost the device, contexts and all */ \
    INT(footprint_bound_bytes) /* the same, if all unexplained memory of no known owner was its own */

/* That cost over time, as POINT_FIELDS has it. Belongs to the device record before it. */
#define FOOTPRINT_POINT_FIELDS(INT, TEXT) \
    INT(first_ns) \
    INT(high_ns) \
    INT(high_bytes) \
    INT(low_bytes) \
    INT(last_ns) \
    INT(last_bytes)

/* Key: id. */
#define CONTEXT_FIELDS(INT, TEXT) \
    INT(id) \
    INT(device) \
    INT(is_primary) \
    INT(created_ns) \
    INT(destroyed_ns)       /* unknown while it lives */ \
    INT(bytes) \
    INT(stack)

/* A device's used memory at one moment. Key: device, mark. When used_bytes is known, it is the sum
 * of the known figures below it. The command splits held_bytes by owner, from the sites. */
#define BREAKDOWN_FIELDS(INT, TEXT) \
    INT(device) \
    INT(mark)               /* MARK_PEAK, MARK_OOM_A, MARK_OOM_B or BREAKDOWN_AT_END */ \
    INT(time_ns) \
    INT(polled_ns)          /* the poll on which the figures rest */ \
    INT(used_bytes) \
    INT(held_bytes)         /* the device's space */ \
    INT(pool_cache_bytes) \
    INT(graph_cache_bytes) \
    INT(context_bytes) \
    INT(module_bytes) \
    INT(other_process_bytes) \
    INT(unexplained_bytes) \
    INT(rounding_bytes) \
    INT(unseen_process_bytes) /* in use by no process that NVML lists */ \
    INT(spilled_bytes)      /* the least that lay in system memory; it is not in the sum */

/* Key: id, rising with time. A long run keeps only some. */
#define OOM_FIELDS(INT, TEXT) \
    INT(id) \
    INT(time_ns) \
    INT(thread) \
    INT(kind)               /* enum space_kind */ \
    INT(device) \
    TEXT(pool) \
    TEXT(call) \
    INT(requested_bytes) \
    INT(live_bytes)         /* of the space that was asked */ \
    INT(free_bytes)         /* of the device */ \
    INT(reserved_bytes)     /* by the pool */ \
    INT(largest_gap_bytes)  /* in the pool's cache */ \
    INT(recovered) \
    INT(stack) \
    INT(scope) \
    INT(mark)               /* the mark it took; it belongs to the highest id that names it */

/* One of the largest live blocks at the oom record before it, which cleared its earlier ones. */
#define OOM_BLOCK_FIELDS(INT, TEXT) \
    INT(space) \
    INT(address) \
    INT(bytes) \
    INT(allocated_ns) \
    INT(stack)

/* Key: id. Repeats with the same kind and stack raise `count`. */
#define ERROR_FIELDS(INT, TEXT) \
    INT(id) \
    INT(kind)               /* enum error_kind */ \
    INT(count) \
    INT(time_ns) \
    TEXT(call) \
    INT(address) \
    INT(bytes)              /* touched by a copy or memset */ \
    INT(block_address) \
    INT(block_bytes) \
    INT(stack) \
    INT(allocation_stack) \
    INT(free_stack)

/* Key: id. The shape is that of the launch with the most threads. */
#define KERNEL_FIELDS(INT, TEXT) \
    INT(id) \
    TEXT(name)              /* mangled; empty when the driver does not say */ \
    INT(launches) \
    INT(grid_x) INT(grid_y) INT(grid_z) \
    INT(block_x) INT(block_y) INT(block_z) \
    INT(shared_bytes) \
    INT(timed_launches) \
    INT(total_ns)

/* Key: direction. */
#define TRANSFER_FIELDS(INT, TEXT) \
    INT(direction)          /* enum transfer_direction */ \
    INT(copies) \
    INT(bytes)

/* What a site lost when contexts ended on a device that has done no work since. Key: id. Several
 * may name one site, and they may come before it. */
#define RESET_SITE_FIELDS(INT, TEXT) \
    INT(id) \
    INT(space) \
    INT(site) \
    INT(bytes) \
    INT(blocks)
// clang-format on

enum { BREAKDOWN_AT_END = -1 };

enum error_kind {
    ERROR_DOUBLE_FREE,
    ERROR_INVALID_FREE,
    ERROR_MISMATCHED_FREE,
    ERROR_USE_AFTER_FREE,
    ERROR_OUT_OF_BOUNDS,
    ERROR_KIND_COUNT
};

enum transfer_direction {
    TRANSFER_HOST_TO_DEVICE,
    TRANSFER_DEVICE_TO_HOST,
    TRANSFER_DEVICE_TO_DEVICE,
    TRANSFER_HOST_TO_HOST,
    TRANSFER_DIRECTION_COUNT
};
