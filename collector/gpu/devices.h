/* The devices that the process uses, and their contexts. Under the drain lock. */
#pragma once

#include "collector/base/vector.h"
#include "collector/gpu/footprint.h"
#include "collector/gpu/growth.h"
#include "collector/gpu/rounding.h"
#include "collector/inlet/gpu_events.h"

struct gpu;

/* One poll, with what the ledger said at that instant. */
struct reading {
    struct gpu_poll poll;
    uint64_t time_ns, held_bytes, held_blocks, pooled_bytes, graph_bytes;
    int64_t slack_bytes; /* see rounding.h */
    uint64_t changes;    /* allocations and frees so far */
    uint64_t number;     /* among the device's polls */
    bool is_valid;
};

/* What NVML's lists showed of the rest of the device. */
struct surroundings {
    int64_t listed_bytes;     /* other processes; may be unknown */
    int64_t unseen_bytes;     /* in use, and in no listed process */
    int64_t withheld_bytes;   /* free, but beyond this process's limit */
    bool has_both_views;      /* the driver's and NVML's, without which no limit shows */
    bool may_miss_neighbours; /* what was put down to managed pages may be theirs */
};

/* Of a device's live contexts. The first is unknown if any one's is: a part would mislead. */
struct costs {
    int64_t context_bytes, module_bytes;
};

/* All that the breakdown of one moment rests on. */
struct moment {
    struct reading ledger, polled;
    struct costs costs;
    struct surroundings surroundings, next_surroundings;
    int64_t next_unexplained_bytes;
    bool is_taken, has_next_lists;
};

/* Calls whose cost the next poll will show. */
struct measure {
    uint64_t context; /* 0: none */
    uint64_t time_ns, earlier_polls;
    bool is_polled; /* a poll came just before them */
};

struct device {
    struct gpu_identity identity;
    uint32_t generation;
    bool has_lost_context;
    uint64_t imported_bytes, imported_peak_bytes;
    uint64_t pooled_bytes, graph_bytes; /* the parts of its space that lie in the driver's caches */
    bool has_had_pooled_blocks, has_had_graph_blocks;
    struct rounding rounding;

    int64_t free_bytes, limit_bytes;
    uint64_t polls, stale_polls; /* the second is the last whose reading is of no more use */
    struct reading latest, before_creation;
    struct measure load, creation;
    struct surroundings surroundings;

    struct footprint footprint;
    struct moment marks[MARK_COUNT];
    bool is_peak_polled, is_peak_in_graph;
    struct growth growth, confirmed_growth;
    int64_t neighbour_bytes; /* when it was confirmed */
};

struct context {
    uint64_t handle;
    int64_t created_ns, destroyed_ns, bytes;
    int64_t module_bytes;
    uint32_t id, stack;
    int32_t device;
    bool is_primary, is_changed;
};

struct devices {
    struct device *by_ordinal[MAX_DEVICES];
    VECTOR(struct context) contexts; /* the live ones, the first ones and the latest */
    uint32_t contexts_made;
    struct map open_polls; /* by thread: the reading that is not yet known to be free of races */
};

/* Finds or adds a device. Hooks send only ordinals below MAX_DEVICES. */
struct device *device_get(struct gpu *gpu, int ordinal);
void device_identify(struct gpu *gpu, const struct gpu_identity *identity);
void device_import(struct device *device, int64_t bytes);

/* Live contexts, or NULL. They move when one is added or ends. */
struct context *context_by_handle(const struct devices *devices, uint64_t handle);
struct context *context_primary(const struct devices *devices, int ordinal);
/* A context that we did not see being made, such as a green one, stands for the primary one. */
struct context *context_owner(struct gpu *gpu, int ordinal, uint64_t handle);
struct costs contexts_cost(const struct devices *devices, int ordinal);
void context_add(struct gpu *gpu, const struct memory_action *action,
                 const struct gpu_context *made);
void context_end(struct gpu *gpu, uint32_t id);

static inline bool context_is_live(const struct context *context)
{
    return context->destroyed_ns == CAPTURE_UNKNOWN;
}
