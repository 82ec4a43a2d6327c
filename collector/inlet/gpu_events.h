/* The payloads of the events that describe CUDA and pools. Any thread. Handles are passed as
 * integers, and a `call` is a string that lives as long as the process. */
#pragma once

#include "collector/inlet/events.h"
#include "common/capture/format.h"

enum { MAX_DEVICES = 64 };

/* The size of a refused request that we could not learn. */
#define UNKNOWN_REQUEST 0

/* How a block came to be. It decides what names the block, and which call may release it. */
enum origin {
    ORIGIN_PLAIN, /* also pitched and managed */
    ORIGIN_STREAM_ORDERED,
    ORIGIN_GRAPH,
    ORIGIN_HOST,
    ORIGIN_REGISTERED,
    ORIGIN_ARRAY,
    ORIGIN_MIPMAP,
    ORIGIN_HANDLE,     /* VMM memory */
    ORIGIN_MAPPING,    /* addresses that hold a handle */
    ORIGIN_TILE,       /* a part of an array that holds a handle */
    ORIGIN_DESCRIPTOR, /* an exported file descriptor that holds a handle */
    ORIGIN_IPC,
    ORIGIN_EXTERNAL, /* imported from a graphics API */
    ORIGIN_FOREIGN,  /* device addresses that the driver manages, such as a module's variable */
};

struct gpu_allocation {
    uint64_t context; /* 0 if the block outlives contexts */
    int32_t device;
    uint8_t origin;
    bool is_imported;
    bool is_estimated;
};

enum release_target {
    RELEASE_BLOCK,   /* of `origin`, or of one that the same call accepts */
    RELEASE_RANGE,   /* every mapping in the action's range */
    RELEASE_CONTEXT, /* `address` is its handle */
    RELEASE_PRIMARY, /* `address` is its device */
};

struct gpu_release {
    const char *call;
    uint8_t target, origin;
};

struct gpu_hold {
    uint64_t handle;
    uint64_t array; /* of a tile */
    uint8_t origin;
};

struct gpu_failure {
    const char *call;
    int32_t device;
    uint8_t origin;
};

struct gpu_identity {
    int64_t capacity_bytes;
    int32_t device;
    char uuid[44], name[96];
};

struct gpu_context {
    int32_t device;
    bool is_primary;
    bool is_polled; /* the device's latest poll was taken just before it was made */
};

/* A call that may have loaded or unloaded kernels. */
struct gpu_load {
    uint64_t context;
    int32_t device;
    bool is_polled; /* the device's latest poll was taken just before the call */
};

/* Ways to read used memory, best first for measuring what a call cost. */
enum gauge { GAUGE_PROCESS, GAUGE_DRIVER, GAUGE_NVML, GAUGE_COUNT };
/* They differ by less than this when nothing is amiss, and any process with a context holds more.
 */
enum { GAUGE_NOISE_BYTES = 64 << 20 };

/* Each figure may be CAPTURE_UNKNOWN. */
struct gpu_poll {
    int64_t used_bytes[GAUGE_COUNT];
    int64_t free_bytes;      /* from the driver, or else from NVML */
    int64_t card_free_bytes; /* from NVML */
    int64_t other_process_bytes, pool_cache_bytes, graph_reserved_bytes;
    int32_t device;
    bool has_lists; /* NVML was asked for its processes, whether or not it told */
};

static inline struct gpu_poll gpu_poll_unknown(int device)
{
    const int64_t none = CAPTURE_UNKNOWN;
    return (struct gpu_poll){{none, none, none}, none, none, none, none, none, device, false};
}

/* The streams that every context has, by their handles in CUDA. */
enum { STREAM_LEGACY = 1, STREAM_PER_THREAD = 2 };

/* An event if it is set, else a stream if that is, else a whole context. */
struct gpu_target {
    uint64_t context, stream, event;
};

/* Two words, so that a hook builds it in registers. Each field holds what CUDA allows. */
struct launch_shape {
    uint64_t grid_x : 32, grid_y : 16, grid_z : 16;
    uint64_t block_x : 12, block_y : 12, block_z : 8, shared_bytes : 32;
};

struct gpu_launch {
    uint64_t context;
    struct launch_shape shape;
};
_Static_assert(sizeof(struct gpu_launch) <= sizeof(struct memory_action), "it takes one slot");

enum place { PLACE_NONE, PLACE_HOST, PLACE_DEVICE, PLACE_ARRAY, PLACE_UNIFIED };

struct operand {
    uint64_t address;
    uint64_t span; /* from its first byte to its last, padding included */
    uint8_t place;
};

/* A memset has no source. */
struct gpu_copy {
    const char *call;
    struct operand from, to;
};

enum graph_flags {
    GRAPH_FREES_ON_LAUNCH = 1,
    GRAPH_IS_INEXACT = 2, /* it has conditional nodes, or ones that could not be read */
};
enum step_type { STEP_KERNEL, STEP_COPY, STEP_ALLOC, STEP_FREE };

struct gpu_step {
    uint64_t node;
    uint64_t address; /* of the function or the block */
    uint64_t bytes;
    union {
        struct launch_shape shape;
        struct gpu_copy copy;
        struct {
            int32_t device;
            uint8_t kind;
        } place;
    };
    uint8_t type;
};

enum { MAX_POOL_NAME = 63 };

enum pool_trait {
    POOL_CHECKS_FREES = 1,       /* a free that finds no block is an error */
    POOL_ROUNDS_SEGMENTS = 2,    /* a block that has most of a segment keeps the rest from use */
    POOL_ENDS_WITH_SEGMENTS = 4, /* it may free a segment without a word about the blocks in it */
    POOL_OWNS_SEGMENTS = 8, /* all of each is its own; else only as much as it says it reserved */
};

/* Send it up to and including the name's NUL. */
struct pool_event {
    int16_t device; /* or NO_DEVICE; a free does not need it */
    uint8_t tag;    /* enum site_tag */
    uint8_t traits; /* enum pool_trait */
    char name[MAX_POOL_NAME + 1];
};
