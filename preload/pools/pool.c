#include "preload/pools/pool.h"

#include "preload/cuda/measure.h"
#include "preload/runtime/notes.h"
#include "preload/runtime/recorder.h"
#include "preload/runtime/validation.h"

static void push(struct thread *thread, struct pool pool, struct memory_action action, int device,
                 enum site_tag tag)
{
    struct pool_event event = {.device = device, .tag = tag, .traits = pool.traits};
    size_t length = 0;
    while ((event.name[length] = pool.name[length]))
        length++;
    action.payload_bytes = offsetof(struct pool_event, name) + length + 1;
    thread_push(thread, action, &event);
}

static int resolve(int device)
{
    if (device != CURRENT_DEVICE)
        return device;
    device = device_current();
    return device >= 0 && device < MAX_DEVICES ? device : 0;
}

bool pool_allocate(struct pool pool, uint64_t id, uint64_t bytes, int device, enum site_tag tag,
                   struct stack_start start)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return false;
    struct memory_action action = {
        .type = POOL_ALLOC, .address = id, .bytes = bytes, .stack = thread_stack(thread, start)};
    push(thread, pool, action, resolve(device), tag);
    thread_leave(thread);
    return true;
}

bool pool_free(struct pool pool, uint64_t id, const struct stack_start *start)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return false;
    /* A forked child cannot tell a bad id from one that it inherited. */
    if (pool.traits & POOL_CHECKS_FREES && recorder_process()->is_fork)
        pool.traits &= ~POOL_CHECKS_FREES;
    struct memory_action action = {
        .type = POOL_FREE, .address = id, .stack = start ? thread_stack(thread, *start) : 0};
    push(thread, pool, action, NO_DEVICE, TAG_NONE);
    if (pool.traits & POOL_CHECKS_FREES)
        validation_trap();
    thread_leave(thread);
    return true;
}

bool pool_reserve(struct pool pool, uint64_t bytes, int device)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return false;
    push(thread, pool, (struct memory_action){.type = POOL_RESERVED, .bytes = bytes}, device,
         TAG_NONE);
    thread_leave(thread);
    return true;
}

bool pool_fail(struct pool pool, uint64_t bytes, int device, struct stack_start start)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return false;
    /* Under a limit of the pool's own no call of the driver has failed, so nobody has polled yet.
     */
    device = resolve(device);
    measure_failure(device_use(device));
    struct memory_action action = {
        .type = POOL_OUT_OF_MEMORY, .bytes = bytes, .stack = thread_stack(thread, start)};
    push(thread, pool, action, device, TAG_NONE);
    recorder_flush();
    thread_leave(thread);
    return true;
}

void pool_note_unknown(const char *library, const char *blocks)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return;
    process_note(0,
                 "This version of %s is not recognised, so its %s are shown only as the segments "
                 "that their pool took from CUDA.",
                 library, blocks);
    thread_leave(thread);
}
