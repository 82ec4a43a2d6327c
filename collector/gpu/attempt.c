#include "collector/gpu/attempt.h"

#include "collector/gpu/gpu.h"

static void attempt_deinit(struct attempt *attempt)
{
    vector_deinit(&attempt->events);
    map_deinit(&attempt->handles);
    *attempt = (struct attempt){0};
}

void attempt_add_to_reading(const struct attempt *attempt, struct reading *reading)
{
    if (!attempt->events.count || attempt->events.items->allocation.device != reading->poll.device)
        return;
    reading->held_bytes += attempt->bytes;
    reading->held_blocks += attempt->handles.count;
    reading->changes += 2 * attempt->created - attempt->handles.count;
}

static void apply_now(struct gpu *gpu, const struct memory_action *action, const void *payload)
{
    if (action->type == GPU_ALLOC)
        blocks_allocate(gpu, action, payload);
    else if (action->type == GPU_FREE)
        release_begin(gpu, action, payload);
    else if (action->type == GPU_RELEASED)
        release_commit(gpu);
    else
        ooms_add_cuda(gpu, action, payload);
}

bool attempt_end(struct gpu *gpu, uint64_t age_ns)
{
    struct attempt *attempt = &gpu->attempt;
    struct core *core = gpu->core;
    uint64_t time_ns = core->time_ns;
    uint32_t thread = core->thread, scope = core->scope;
    if (!attempt->events.count ||
        time_ns - attempt->events.items[attempt->events.count - 1].time_ns < age_ns)
        return false;
    /* The program kept the handles, so only the last piece was refused. */
    int64_t free_bytes = attempt->has_failed ? ooms_withdraw_last(gpu) : 0;
    core->thread = attempt->thread;
    core->scope = attempt->scope;
    vector_for_each (event, &attempt->events) {
        core->time_ns = event->time_ns;
        if (event->action.type == GPU_OUT_OF_MEMORY)
            ooms_add_cuda(gpu, &event->action, &event->failure)->free_bytes = free_bytes;
        else
            apply_now(gpu, &event->action, &event->allocation);
    }
    core->time_ns = time_ns;
    core->thread = thread;
    core->scope = scope;
    attempt_deinit(attempt);
    return true;
}

static bool creates_handle(const struct memory_action *action, const struct gpu_allocation *block)
{
    return action->type == GPU_ALLOC && action->kind == KIND_DEVICE &&
           block->origin == ORIGIN_HANDLE && !block->is_imported;
}

static bool is_next_piece(const struct attempt *attempt, const struct memory_action *action,
                          int device)
{
    const struct held_event *first = attempt->events.items;
    return !attempt->has_failed && action->kind == KIND_DEVICE &&
           action->stack == first->action.stack && device == first->allocation.device;
}

/* For an event of the attempt's thread. */
static bool belongs(const struct attempt *attempt, const struct memory_action *action,
                    const void *payload)
{
    const struct gpu_allocation *allocation = payload;
    const struct gpu_failure *failure = payload;
    const struct gpu_release *release = payload;
    switch (action->type) {
    case GPU_ALLOC:
        return creates_handle(action, allocation) &&
               is_next_piece(attempt, action, allocation->device);
    case GPU_OUT_OF_MEMORY:
        return failure->origin == ORIGIN_HANDLE && is_next_piece(attempt, action, failure->device);
    case GPU_FREE:
        return attempt->has_failed && release->target == RELEASE_BLOCK &&
               release->origin == ORIGIN_HANDLE && map_find(&attempt->handles, action->address);
    default:
        return attempt->events.items[attempt->events.count - 1].action.type == GPU_FREE;
    }
}

static void hold(struct gpu *gpu, const struct memory_action *action, const void *payload)
{
    struct attempt *attempt = &gpu->attempt;
    struct held_event event = {.action = *action, .time_ns = gpu->core->time_ns};
    attempt->thread = gpu->core->thread;
    attempt->scope = gpu->core->scope;
    if (action->type == GPU_ALLOC) {
        event.allocation = *(const struct gpu_allocation *)payload;
        map_insert(&attempt->handles, action->address)->value = action->bytes;
        attempt->bytes += action->bytes;
        attempt->created++;
    } else if (action->type == GPU_OUT_OF_MEMORY) {
        event.failure = *(const struct gpu_failure *)payload;
        attempt->has_failed = true;
        ooms_add_attempt(gpu, action, payload, attempt->bytes);
    } else if (action->type == GPU_FREE) {
        event.release = *(const struct gpu_release *)payload;
        attempt->bytes -= map_take(&attempt->handles, action->address).value;
    } else if (!attempt->handles.count) {
        /* All were released. The calls still count as calls that succeeded. */
        gpu->blocks.allocations_total += attempt->created;
        return attempt_deinit(attempt);
    }
    vector_push(&attempt->events, event);
}

/* Whether an event of another thread depends on the device's ledger being up to date. */
static bool needs_ledger(const struct memory_action *action, const struct gpu_release *release)
{
    if (action->type == GPU_FREE)
        return release->origin != ORIGIN_HOST && release->origin != ORIGIN_REGISTERED;
    return action->type != GPU_ALLOC || action->kind != KIND_PINNED;
}

void attempt_apply(struct gpu *gpu, const struct memory_action *action, const void *payload)
{
    struct attempt *attempt = &gpu->attempt;
    bool is_same_thread = attempt->events.count && gpu->core->thread == attempt->thread;
    if (is_same_thread && belongs(attempt, action, payload))
        return hold(gpu, action, payload);
    if (action->type != GPU_RELEASED && (is_same_thread || needs_ledger(action, payload)))
        attempt_end(gpu, 0);
    (creates_handle(action, payload) ? hold : apply_now)(gpu, action, payload);
}
