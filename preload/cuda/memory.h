/* Reports allocations and releases, for the driver's hooks and the runtime's alike. The calling
 * thread, inside a hook. */
#pragma once

#include "preload/cuda/stream_pools.h"

/* A hook's output, which is valid only after success. */
#define OUTPUT(pointer) (call_succeeded(call) && (pointer) ? (uint64_t) * (pointer) : 0)

struct request {
    uint64_t address, bytes;
    enum origin origin;
    struct location location;
    bool is_estimated, is_imported;
};

/* Before any allocation. */
void allocating(struct call *call);
/* Each of these reports the block, or an out-of-memory. */
void allocated(struct call *call, struct request request);
/* In the current context, with which it ends. `location` needs only its kind. */
void allocated_in_context(struct call *call, struct request request);
void allocated_plain(struct call *call, enum space_kind kind, enum origin origin, uint64_t address,
                     uint64_t bytes);
/* Rows of `width` bytes, each padded to *pitch. */
void allocated_pitched(struct call *call, uint64_t address, const size_t *pitch, size_t width,
                       size_t rows);
/* `pool` is NULL for the current pool of the stream's device. */
void allocated_on_stream(struct call *call, uint64_t address, uint64_t bytes, CUmemoryPool pool,
                         CUstream stream);
/* Device addresses that the driver manages: they are valid, and belong to no block of ours. */
void found_foreign(struct call *call, uint64_t address, uint64_t bytes);

/* Before a release; `released` comes after it. */
void releasing(struct call *call, enum release_target target, enum origin origin, uint64_t address,
               uint64_t bytes);
void freeing(struct call *call, enum origin origin, uint64_t address);
void freeing_on_stream(struct call *call, uint64_t address, CUstream stream);
void released(struct call *call);
/* For a release that succeeded, or failed, without the effect that was announced. */
void release_withdraw(struct call *call);
