/* The devices that the process uses, and their contexts. Under the drain lock. */
#pragma once

#include "collector/base/vector.h"
#include "collector/gpu/actions.h"

struct collector;
struct update;

/* One poll, with what the ledger said at that instant. */
struct reading {
    struct gpu_poll poll;
    uint64_t time_ns, held_bytes, held_blocks, pooled_bytes, graph_bytes;
    uint64_t changes; /* allocations and frees so far */
    bool is_valid;
};

/* Unexplained memory over time. */
struct growth {
    int64_t base_bytes, high_bytes;
    uint64_t blocks; /* held at the last poll */
    uint64_t since_ns, risen_ns;
    uint32_t rises;
    bool has_begun;
};

struct device {
    struct gpu_identity identity;
    uint32_t generation;
    bool has_lost_context;
    uint64_t imported_bytes, imported_peak_bytes;
    uint64_t pooled_bytes, graph_bytes; /* the parts of its space that lie in the driver's caches */

    int64_t free_bytes;
    struct reading pending; /* not yet known to be free of races */
    struct reading latest;
    struct reading before; /* a call whose cost is being measured */
    struct growth growth;
    struct capture_breakdown marks[MARK_COUNT];
    bool has_mark[MARK_COUNT];
    struct reading peak; /* only the ledger's side */
    bool is_peak_polled, is_peak_in_graph;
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
};

void devices_deinit(struct devices *devices);
void devices_put(struct collector *collector, struct update *update);

/* Finds or adds a device. Hooks send only ordinals below MAX_DEVICES. */
struct device *device_get(struct collector *collector, int ordinal);
void device_identify(struct collector *collector, const struct gpu_identity *identity);
void device_import(struct device *device, int64_t bytes);

/* Live contexts, or NULL. They move when one is added or ends. */
struct context *context_by_handle(const struct devices *devices, uint64_t handle);
struct context *context_primary(const struct devices *devices, int ordinal);
/* A context that we did not see being made, such as a green one, stands for the primary one. */
struct context *context_owner(struct collector *collector, int ordinal, uint64_t handle);
void context_add(struct collector *collector, const struct memory_action *action,
                 const struct gpu_context *made);
void context_end(struct collector *collector, uint32_t id);

static inline bool context_is_live(const struct context *context)
{
    return context->destroyed_ns == CAPTURE_UNKNOWN;
}
