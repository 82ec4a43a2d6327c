/* Out-of-memory events, with what was held at each and whether a retry recovered. Under the drain
 * lock. */
#pragma once

#include "collector/base/vector.h"
#include "collector/inlet/gpu_events.h"
#include "collector/inlet/tensor_events.h"

struct gpu;
struct space;

enum { OOM_BLOCKS = 10, OOM_SURVIVORS = 3 };

/* The stacks of its records are ids of frames.h. */
struct oom {
    struct capture_oom record;
    struct capture_oom_block largest[OOM_BLOCKS];
    struct capture_oom_survivor survivors[OOM_SURVIVORS];
    int largest_count, survivor_count;
    const struct space *space;
    uint64_t refused_bytes; /* what the failing call itself asked for */
    struct tensor_shape shape;
    bool has_shape, awaits_retry, is_changed;
};

struct ooms {
    VECTOR(struct oom) list; /* the first ones, the latest, and those that hold a mark */
    uint64_t count, cuda_total;
    uint32_t awaiting_retry;
};

struct capture_oom *ooms_add_cuda(struct gpu *gpu, const struct memory_action *action,
                                  const struct gpu_failure *failure);
/* The same for a request in pieces, whose granted ones are not in the ledger; see attempt.h. */
void ooms_add_attempt(struct gpu *gpu, const struct memory_action *action,
                      const struct gpu_failure *failure, uint64_t granted_bytes);
/* Takes that back, so that it can be added again under its id. Returns what was free after the
 * granted pieces. */
int64_t ooms_withdraw_last(struct gpu *gpu);
/* The caller adds what only the pool knows: what it reserved, its gaps and its blocks. */
struct oom *ooms_add_pool(struct gpu *gpu, const struct memory_action *action,
                          const struct space *space);
/* Says which tensor this thread was last refused. */
void ooms_describe_last(struct gpu *gpu, const struct tensor_shape *shape);
/* Keeps the block if it is among the largest. */
void oom_consider_block(struct oom *oom, struct capture_oom_block block);
/* Tells of each allocation that succeeded. */
void ooms_see_success(struct gpu *gpu, const struct space *space, uint64_t bytes, uint32_t stack);
