#include "preload/cuda/poll.h"

#include "collector/gpu/queries.h"
#include "common/system.h"
#include "preload/cuda/stream_pools.h"
#include "preload/process/process.h"

enum {
    ATTEMPTS = 3,
    /* A context is costly and made once, so it is worth waiting for other threads' calls. */
    CONTEXT_ATTEMPTS = 100,
    CONTEXT_PAUSE_NS = 200 * 1000,
    /* Polls at new peaks may take this long in all, plus a share of the time since. */
    PEAK_ALLOWANCE_NS = 250 * 1000 * 1000,
    PEAK_SHARE = 50,
};

static _Atomic uint64_t changes_begun, changes_ended;
static __thread uint64_t own_changes;

void poll_begin_change(void)
{
    own_changes++;
    changes_begun++;
}

void poll_end_change(void)
{
    changes_ended++;
    own_changes--;
}

static void ask_driver(struct gpu_poll *poll)
{
    size_t free_bytes, total_bytes;
    if (DRIVER(cuMemGetInfo_v2, &free_bytes, &total_bytes) == CUDA_SUCCESS) {
        poll->free_bytes = (int64_t)free_bytes;
        poll->used_bytes[GAUGE_DRIVER] = (int64_t)(total_bytes - free_bytes);
    }
}

/* NVML is slow, so it is asked only if the driver's figure has moved. True if it was. */
static bool ask_nvml(struct known_device *device, struct gpu_poll *poll)
{
    int64_t used = poll->used_bytes[GAUGE_DRIVER];
    bool must_ask = used == CAPTURE_UNKNOWN || used != device->used_at_nvml_reading;
    if (must_ask)
        device->nvml_reading =
            nvml_read(&device->nvml, device->contexts.count || device_has_primary(device->ordinal));
    device->used_at_nvml_reading = used;
    const struct nvml_reading *reading = &device->nvml_reading;
    poll->used_bytes[GAUGE_NVML] = reading->used_bytes;
    poll->used_bytes[GAUGE_PROCESS] = reading->own_bytes;
    poll->other_process_bytes = reading->other_bytes;
    if (poll->free_bytes == CAPTURE_UNKNOWN)
        poll->free_bytes = reading->free_bytes;
    return must_ask && device->nvml.handle;
}

static int64_t graph_reserved(const struct known_device *device)
{
    cuuint64_t bytes = 0;
    if (device->has_graph_memory &&
        DRIVER(cuDeviceGetGraphMemAttribute, device->ordinal,
               CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &bytes) != CUDA_SUCCESS)
        return CAPTURE_UNKNOWN;
    return (int64_t)bytes;
}

static const struct known_context *context_to_ask(const struct known_device *device)
{
    const struct known_context *best = NULL;
    vector_for_each (context, &device->contexts)
        if (!context->closers && !context->is_green && (!best || context->handle == last_context))
            best = context;
    return best;
}

/* False if used memory moved between the readings, as when a pool gave some back. */
static bool read_device(struct known_device *device, struct gpu_poll *poll)
{
    *poll = (struct gpu_poll){.used_bytes[GAUGE_DRIVER] = CAPTURE_UNKNOWN,
                              .free_bytes = CAPTURE_UNKNOWN,
                              .device = device->ordinal};
    struct visit visit = visit_begin(device, context_to_ask(device));
    if (visit.has_context)
        ask_driver(poll);
    bool has_asked_more = ask_nvml(device, poll);
    has_asked_more |= stream_pools_read_cache(device->ordinal, &poll->pool_cache_bytes);
    has_asked_more |= device->has_graph_memory;
    poll->graph_reserved_bytes = graph_reserved(device);
    struct gpu_poll again = *poll;
    if (visit.has_context && has_asked_more)
        ask_driver(&again);
    visit_end(visit);
    bool is_steady = again.free_bytes == poll->free_bytes;
    if (!is_steady)
        device->used_at_nvml_reading = CAPTURE_UNKNOWN;
    return is_steady;
}

/* The poll is published before the second look at the counter. So if no change has begun by then,
 * the ledger stands at the poll's stamp as it did during the reading. */
static bool try_poll(struct known_device *device, bool is_forced)
{
    uint64_t ended = changes_ended, begun = changes_begun;
    bool is_quiet = begun - ended == own_changes;
    if (!is_quiet && !is_forced)
        return false;
    struct gpu_poll poll;
    bool is_steady = read_device(device, &poll);
    PUSH_WITH(poll, GPU_POLL);
    atomic_thread_fence(memory_order_seq_cst);
    return is_quiet && is_steady && changes_begun == begun;
}

/* Under the device's lock. */
static void take_poll(struct known_device *device, struct gpu_poll_end end, bool is_patient)
{
    int attempts = is_patient ? CONTEXT_ATTEMPTS : ATTEMPTS;
    while (attempts-- && !usage_has_closed && !(end.is_valid = try_poll(device, false)))
        if (is_patient)
            SYS(nanosleep, &(struct timespec){.tv_nsec = CONTEXT_PAUSE_NS});
    end.device = device->ordinal;
    PUSH_WITH(end, GPU_POLL_END);
}

void poll_device(struct known_device *device)
{
    if (!device)
        return;
    lock_take(&device->lock);
    if (!device->measured_calls)
        take_poll(device, (struct gpu_poll_end){.role = POLL_PLAIN}, false);
    lock_release(&device->lock);
}

void poll_after_failure(struct known_device *device)
{
    if (!device)
        return;
    lock_take(&device->lock);
    struct gpu_poll_end end = {.device = device->ordinal, .is_valid = try_poll(device, true)};
    if (!device->measured_calls)
        PUSH_WITH(end, GPU_POLL_END);
    lock_release(&device->lock);
}

static void ask_headroom(struct collector *collector, void *argument)
{
    struct known_device *device = argument;
    device->headroom = gpu_headroom(collector, device->ordinal);
}

void poll_after_allocation(struct known_device *device, uint64_t bytes)
{
    /* A leaky bucket: the time until which earlier polls have used up the share. */
    static _Atomic uint64_t spent_until_ns;
    if (!device || (device->headroom -= (int64_t)bytes) >= 0)
        return;
    uint64_t start_ns = system_clock_ns(CLOCK_MONOTONIC), until_ns = spent_until_ns;
    if (until_ns > start_ns + (uint64_t)PEAK_ALLOWANCE_NS * PEAK_SHARE ||
        !process_query(ask_headroom, device) || device->headroom >= 0)
        return;
    uint64_t poll_ns = system_clock_ns(CLOCK_MONOTONIC);
    poll_device(device);
    spent_until_ns = (until_ns > start_ns ? until_ns : start_ns) +
                     (system_clock_ns(CLOCK_MONOTONIC) - poll_ns) * PEAK_SHARE;
}

void poll_begin_measure(struct known_device *device, enum poll_role role)
{
    if (!device)
        return;
    lock_take(&device->lock);
    if (!device->measured_calls) {
        take_poll(device, (struct gpu_poll_end){.role = POLL_BEFORE}, role == POLL_AFTER_CONTEXT);
        device->measure = (struct gpu_poll_end){.role = POLL_PLAIN};
    }
    device->measured_calls++;
    lock_release(&device->lock);
}

void poll_end_measure(struct known_device *device, enum poll_role role, CUcontext context)
{
    if (!device)
        return;
    lock_take(&device->lock);
    if (context && device->measure.role != POLL_AFTER_CONTEXT)
        device->measure = (struct gpu_poll_end){.context = WORD(context), .role = role};
    if (!--device->measured_calls)
        take_poll(device, device->measure, device->measure.role == POLL_AFTER_CONTEXT);
    lock_release(&device->lock);
}
