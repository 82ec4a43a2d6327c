/* Tells a failed request that was made in pieces from a peak. Under the drain lock. Zero is empty.
 *
 * An allocator that grows through VMM creates handle after handle, and maps them once it has all.
 * If one is refused, it releases the others unmapped. So a row of handles from one thread and stack
 * is held back from the ledger until the next event shows what they were. The events are then
 * applied at their own times, or dropped. */
#pragma once

#include "collector/base/map.h"
#include "collector/base/vector.h"
#include "collector/inlet/gpu_events.h"

/* Handles that have waited this long are taken to be kept. */
enum { HELD_EVENT_PATIENCE_NS = 1000 * 1000 * 1000 };

struct gpu;
struct reading;

struct held_event {
    struct memory_action action;
    uint64_t time_ns;
    union {
        struct gpu_allocation allocation;
        struct gpu_failure failure;
        struct gpu_release release;
    };
};

struct attempt {
    VECTOR(struct held_event) events; /* the handles; then the failure; then the releases */
    struct map handles;               /* the size of each that has not been released */
    uint64_t bytes, created;
    uint32_t thread, scope;
    bool has_failed;
};

/* Applies an allocation, a free, its success or an out-of-memory, or holds it back. */
void attempt_apply(struct gpu *gpu, const struct memory_action *action, const void *payload);
/* Applies what is held back, if its last event is at least this old. True if it did. */
bool attempt_end(struct gpu *gpu, uint64_t age_ns);
/* The driver counts the handles that the ledger lacks. */
void attempt_add_to_reading(const struct attempt *attempt, struct reading *reading);
