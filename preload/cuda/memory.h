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
void begin_allocation(struct call *call);
/* Each of these reports the block, or an out-of-memory. */
void report_allocation(struct call *call, struct request request);
/* In the current context, with which it ends. `location` needs only its kind. */
void report_context_allocation(struct call *call, struct request request);
void report_plain_allocation(struct call *call, enum space_kind kind, enum origin origin,
                             uint64_t address, uint64_t bytes);
/* Rows of `width` bytes, each padded to *pitch. */
void report_pitched_allocation(struct call *call, uint64_t address, const size_t *pitch,
                               size_t width, size_t rows);
/* `pool` is NULL for the current pool of the stream's device. */
void report_stream_allocation(struct call *call, uint64_t address, uint64_t bytes,
                              CUmemoryPool pool, CUstream stream);
/* Device addresses that the driver manages: they are valid, and belong to no block of ours. */
void report_foreign_range(struct call *call, uint64_t address, uint64_t bytes);

/* Before a release; `end_release` comes after it. */
void begin_release(struct call *call, enum release_target target, enum origin origin,
                   uint64_t address, uint64_t bytes);
void begin_free(struct call *call, enum origin origin, uint64_t address);
void begin_stream_free(struct call *call, uint64_t address, CUstream stream);
void end_release(struct call *call);
/* For a release that succeeded, or failed, without the effect that was announced. */
void withdraw_release(struct call *call);
