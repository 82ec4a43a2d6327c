#include "collector/collector.h"

#include "collector/gpu/readings.h"
#include "collector/pools/failure.h"

/* Whether an event first ends a GPU request that is being held back; see gpu/attempt.h. */
enum ends_attempt { NEVER, OWN /* only that of its own thread */, ALWAYS };

/* X(type, payload, ends_attempt, handler). The compiler warns of a type that has no row. */
// clang-format off
#define EVENTS(X) \
    X(THREAD_START, void, NEVER, adopt_ring(collector, address)) \
    X(CELL_ADD, void, NEVER, \
      vector_push(&collector->core.cells, (struct capture_cell){address, bytes})) \
    X(NOTE_ADD, char, NEVER, core_note(&collector->core, bytes, payload)) \
    X(HOST_ALLOC, void, NEVER, host_blocks_allocate(host, action)) \
    X(HOST_FREE, void, NEVER, host_blocks_free(host, action, &producer->freed)) \
    X(HOST_RESTORE, void, NEVER, host_blocks_restore(host, address, producer->freed)) \
    X(MMAP_MAP, void, NEVER, mappings_map(mappings, action, KIND_MMAP)) \
    X(MMAP_SHARE, void, NEVER, mappings_map(mappings, action, KIND_SHARED)) \
    X(MMAP_RESERVE, void, NEVER, mappings_reserve(mappings, action)) \
    X(MMAP_UNMAP, void, NEVER, mappings_unmap(mappings, action, &producer->unmapped)) \
    X(MMAP_DETACH, void, NEVER, mappings_detach(mappings, address, &producer->unmapped)) \
    X(MMAP_RESTORE, void, NEVER, mappings_restore(mappings, &producer->unmapped)) \
    X(MMAP_REMAP, void, NEVER, mappings_remap(mappings, action, &producer->unmapped)) \
    X(MMAP_PROTECT, bool, NEVER, mappings_protect(mappings, action, *payload)) \
    X(GPU_ALLOC, struct gpu_allocation, NEVER, attempt_apply(gpu, action, payload)) \
    X(GPU_FREE, struct gpu_release, NEVER, attempt_apply(gpu, action, payload)) \
    X(GPU_RELEASED, void, NEVER, attempt_apply(gpu, action, payload)) \
    X(GPU_OUT_OF_MEMORY, struct gpu_failure, NEVER, attempt_apply(gpu, action, payload)) \
    X(GPU_RESTORE, void, ALWAYS, release_undo(gpu, bytes)) \
    X(GPU_HOLD, struct gpu_hold, ALWAYS, blocks_hold(gpu, action, payload)) \
    X(GPU_RETAIN, void, ALWAYS, blocks_retain(gpu, address)) \
    X(GPU_DEVICE, struct gpu_identity, NEVER, device_identify(gpu, payload)) \
    X(GPU_CONTEXT, struct gpu_context, NEVER, context_add(gpu, action, payload)) \
    X(GPU_POLL, struct gpu_poll, NEVER, readings_begin_poll(gpu, payload)) \
    X(GPU_POLL_END, void, NEVER, readings_end_poll(gpu, bytes)) \
    X(GPU_POLL_SKIPPED, void, NEVER, readings_skip_poll(gpu, (int)address)) \
    X(GPU_LOAD, struct gpu_load, NEVER, readings_add_load(gpu, payload)) \
    X(GPU_KERNEL_NAME, char, NEVER, \
      kernels_name(&gpu->kernels, address, payload, action->payload_bytes)) \
    X(GPU_KERNEL_ALIAS, void, NEVER, kernels_alias(&gpu->kernels, address, bytes)) \
    X(GPU_LAUNCH, struct gpu_launch, NEVER, gpu_launch(gpu, address, bytes, payload)) \
    X(GPU_TIMER, void, NEVER, kernels_start_timer(&gpu->kernels, address, bytes)) \
    X(GPU_KERNEL_TIME, void, NEVER, kernels_time(&gpu->kernels, address, bytes)) \
    X(GPU_COPY, struct gpu_copy, NEVER, transfers_count(gpu, payload, bytes)) \
    X(GPU_TOUCH, struct gpu_copy, NEVER, transfers_check(gpu, payload, action->stack)) \
    X(GPU_WAIT, struct gpu_target, NEVER, streams_begin_wait(gpu, payload)) \
    X(GPU_WAIT_END, void, NEVER, streams_end_wait(gpu, bytes)) \
    X(GPU_IDLE, struct gpu_target, NEVER, streams_see_idle(gpu, payload)) \
    X(GPU_EVENT_RECORD, struct gpu_target, NEVER, streams_record_event(gpu, address, payload)) \
    X(GPU_EVENT_DESTROY, void, NEVER, streams_destroy_event(&gpu->streams, address)) \
    X(GPU_STREAM_DESTROY, void, NEVER, streams_destroy(&gpu->streams, address)) \
    X(GPU_GRAPH_SITE, void, NEVER, graphs_add_site(&gpu->graphs, action)) \
    X(GPU_GRAPH, void, NEVER, graphs_begin(&gpu->graphs, action)) \
    X(GPU_GRAPH_STEP, struct gpu_step, NEVER, graphs_add_step(gpu, address, payload)) \
    X(GPU_GRAPH_FLAGS, void, NEVER, graphs_end(&gpu->graphs, address, bytes)) \
    X(GPU_GRAPH_ENABLE, bool, NEVER, graphs_enable(&gpu->graphs, address, bytes, *payload)) \
    X(GPU_GRAPH_LAUNCH, struct gpu_target, ALWAYS, graphs_launch(gpu, address, payload)) \
    X(GPU_GRAPH_DESTROY, void, NEVER, graphs_destroy(&gpu->graphs, address)) \
    X(POOL_ALLOC, struct pool_event, OWN, pools_allocate(&collector->pools, action, payload)) \
    X(POOL_FREE, struct pool_event, OWN, pools_free(&collector->pools, action, payload)) \
    X(POOL_RESERVED, struct pool_event, OWN, pools_reserve(&collector->pools, action, payload)) \
    X(POOL_OUT_OF_MEMORY, struct pool_event, ALWAYS, \
      pools_fail(&collector->pools, action, payload)) \
    X(TENSOR_SHAPE, struct tensor_shape, NEVER, tensors_describe(tensors, action, payload)) \
    X(TENSOR_REFUSED, struct tensor_shape, NEVER, ooms_describe_last(gpu, payload)) \
    X(TENSOR_LAYER, char, NEVER, vector_push(&tensors->layers, heap_copy_string(payload))) \
    X(TENSOR_LABELS, struct tensor_label, NEVER, \
      tensors_label(tensors, payload, action->payload_bytes / sizeof *payload)) \
    X(TENSOR_CENSUS, void, NEVER, tensors_end_census(tensors)) \
    X(SCOPE_START, char, ALWAYS, scopes_start(&collector->scopes, action, payload)) \
    X(SCOPE_PUSH, char, ALWAYS, scopes_start(&collector->scopes, action, payload)) \
    X(SCOPE_END, void, ALWAYS, scopes_end(&collector->scopes, address)) \
    X(SCOPE_POP, void, ALWAYS, scopes_pop(&collector->scopes, bytes))
// clang-format on

void collector_init(struct collector *collector, const struct settings *settings)
{
    struct core *core = &collector->core;
    memset(collector, 0, sizeof *collector);
    core_init(core, settings);
    collector->host.core = collector->mappings.core = collector->gpu.core = core;
    collector->gpu.kernels.core = core;
    pools_init(&collector->pools, &collector->gpu);
    tensors_init(&collector->tensors, &collector->pools);
    collector->resident.surveyor.tracked =
        (struct tracked){core, &collector->host, &collector->mappings, &collector->gpu};
    scopes_init(&collector->scopes, core);
    sessions_init(&collector->sessions, &collector->gpu);
}

void collector_check(const struct collector *collector)
{
    core_check(&collector->core);
    host_blocks_check(&collector->host);
    gpu_check(&collector->gpu);
    pools_check(&collector->pools);
}

static void adopt_ring(struct collector *collector, uint32_t thread)
{
    collector->core.thread = collector->producer->thread = thread;
    scopes_follow_thread(&collector->scopes);
}

void collector_select_ring(struct collector *collector, uint32_t number)
{
    while (collector->producers.count <= number)
        vector_push(&collector->producers, (struct producer){0});
    collector->producer = &collector->producers.items[number];
    adopt_ring(collector, collector->producer->thread);
}

static inline __attribute__((always_inline)) void
dispatch(struct collector *collector, const struct memory_action *action, const void *untyped)
{
    struct producer *producer = collector->producer;
    struct host_blocks *host = &collector->host;
    struct mappings *mappings = &collector->mappings;
    struct gpu *gpu = &collector->gpu;
    struct tensors *tensors = &collector->tensors;
    uint64_t address = action->address, bytes = action->bytes;
    switch ((enum action_type)action->type) {
#define X(TYPE, payload_type, ends, handler)                                            \
    case TYPE: {                                                                        \
        __attribute__((unused)) const payload_type *payload = untyped;                  \
        if (ends == ALWAYS || (ends == OWN && gpu->attempt.thread == producer->thread)) \
            attempt_end(gpu, 0);                                                        \
        handler;                                                                        \
        break;                                                                          \
    }
        EVENTS(X)
#undef X
    }
}

void collector_apply(struct collector *collector, const struct memory_action *action,
                     const void *payload)
{
    struct sessions *sessions = &collector->sessions;
    if (__builtin_expect(collector->core.time_ns > sessions->due_ns, 0))
        sessions_expire(sessions);
    dispatch(collector, action, payload);
    if (__builtin_expect(collector->gpu.errors.total != sessions->blamed_errors, 0))
        sessions_blame(sessions);
}

uint64_t collector_read(struct collector *collector, struct batch batch)
{
    enum { PREFETCH_EVENTS = 16, PREFETCH_SLOTS = 64 };
    collector_select_ring(collector, batch.ring->number);
    do {
        if (batch.next + PREFETCH_EVENTS < batch.end) {
            __builtin_prefetch(ring_slot(batch.ring, batch.next + PREFETCH_SLOTS));
            block_table_prefetch(&collector->host.blocks,
                                 ring_slot(batch.ring, batch.next + PREFETCH_EVENTS)->address);
        }
        const struct memory_action *action = batch_action(&batch);
        collector_advance(collector, order_time_ns(batch.horizon, action->order));
        collector_apply(collector, action, batch_payload(&batch));
    } while (batch_advance(&batch));
    return batch.next;
}
