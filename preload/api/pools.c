/* The functions of the C API with which a custom allocator reports its blocks. */
#include "collector/inlet/gpu_events.h"
#include "preload/api/api.h"
#include "preload/runtime/recorder.h"
#include "preload/runtime/validation.h"

#define SAME_CATEGORY(NAME) _Static_assert((int)GPUMEMTRACE_CATEGORY_##NAME == TAG_##NAME, #NAME)
SAME_CATEGORY(NONE);
SAME_CATEGORY(PARAMETER);
SAME_CATEGORY(ACTIVATION);
SAME_CATEGORY(GRADIENT);
SAME_CATEGORY(OPTIMIZER);
SAME_CATEGORY(OTHER);

/* More than a process can address: such a size is a negative number or a mistake. */
#define MAX_BLOCK_BYTES ((uint64_t)1 << 48)

static int send(const char *pool, struct memory_action action, struct pool_event *event,
                struct stack_start start)
{
    size_t length = pool ? strnlen(pool, MAX_POOL_NAME + 1) : 0;
    if (!length || length > MAX_POOL_NAME)
        return -EINVAL;
    struct thread *thread = thread_enter();
    if (!thread)
        return api_refusal();
    memcpy(event->name, pool, length + 1);
    action.stack = thread_stack(thread, start);
    action.payload_bytes = offsetof(struct pool_event, name) + length + 1;
    /* A forked child cannot tell a bad id from one that it inherited. */
    event->is_checked = !recorder_process()->is_fork;
    thread_push(thread, action, event);
    if (action.type == POOL_FREE)
        validation_trap();
    thread_leave(thread);
    return 0;
}

int gpumemtrace_track_allocation(const char *pool, uint64_t id, uint64_t bytes, int device,
                                 int category)
{
    if (bytes > MAX_BLOCK_BYTES || device < NO_DEVICE || device >= MAX_DEVICES ||
        category < TAG_NONE || category > TAG_OTHER)
        return -EINVAL;
    struct pool_event event = {.device = device, .tag = category};
    return send(pool, (struct memory_action){.type = POOL_ALLOC, .address = id, .bytes = bytes},
                &event, STACK_START());
}

int gpumemtrace_track_deallocation(const char *pool, uint64_t id)
{
    struct pool_event event = {.device = NO_DEVICE};
    return send(pool, (struct memory_action){.type = POOL_FREE, .address = id}, &event,
                STACK_START());
}
