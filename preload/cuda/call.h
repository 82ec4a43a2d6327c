/* One call of a hook, from its start to its return. It belongs to the calling thread. */
#pragma once

#include "collector/inlet/gpu_events.h"
#include "preload/cuda/driver.h"
#include "preload/cuda/usage.h"
#include "preload/runtime/thread.h"

struct call {
    const struct hook *hook;
    void *real;
    struct stack_start start;
    struct thread *thread;
    int result; /* the driver and the runtime agree on the codes that matter here */

    /* What the first half of a hook leaves for the second. */
    bool is_changing, is_releasing, was_capturing, is_polled;
    struct known_device *device; /* that is being measured, or whose context may end */
    uint64_t first_sight;
    struct timer *timer;
};

/* The calls that a thread is inside. */
struct open_calls {
    bool is_in_driver, is_releasing;
    /* A driver hook beneath the runtime's has reported the allocation or its failure. */
    bool is_reported;
    const struct hook *runtime;
    struct stack_start runtime_start;
};
extern __thread struct open_calls open_calls;

/* False if the call is to pass unseen. */
static inline bool call_begin(struct call *call)
{
    bool is_runtime = call->hook->is_runtime;
    if (!call->real || open_calls.is_in_driver || (is_runtime && open_calls.runtime) ||
        usage_is_inherited() || !(call->thread = thread_enter()))
        return false;
    if (is_runtime) {
        open_calls.runtime = call->hook;
        open_calls.runtime_start = call->start;
        open_calls.is_reported = false;
    } else {
        open_calls.is_in_driver = true;
    }
    return true;
}

static inline void call_pause(struct call *call)
{
    thread_leave(call->thread);
}

static inline bool call_resume(struct call *call, int result)
{
    call->result = result;
    call->thread = thread_enter();
    if (!call->thread)
        return false;
    call->thread->is_allocating_for_cuda = false;
    if (result == CUDA_SUCCESS)
        usage_join();
    return true;
}

void call_end_change(struct call *call);

static inline void call_end(struct call *call)
{
    if (call->is_changing)
        call_end_change(call);
    if (call->hook->is_runtime)
        open_calls.runtime = NULL;
    else
        open_calls.is_in_driver = false;
    if (call->thread)
        thread_leave(call->thread);
}

/* The result of a call for which no real function exists. */
int call_missing(const struct call *call);
/* The call may change used memory, so no poll can be trusted until it has ended and been reported.
 */
void call_begin_change(struct call *call);
/* The name and the stack are those of the program's call of the runtime, if there is one. */
const char *call_name(const struct call *call);
uint32_t call_stack(const struct call *call);

static inline bool call_succeeded(const struct call *call)
{
    return call->result == CUDA_SUCCESS;
}

/* The stream that the call means, under a handle that means it to every entry point. */
static inline CUstream call_stream(const struct call *call, CUstream stream)
{
    if (stream)
        return stream;
    return call->hook->is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

/* PUSH(GPU_RETAIN, .address = handle). Between thread_enter and thread_leave. */
#define PUSH(action_type, ...) \
    thread_push(this_thread, (struct memory_action){.type = action_type, __VA_ARGS__}, NULL)
/* The same, with an object as the payload. */
#define PUSH_WITH(payload, action_type, ...)                                             \
    thread_push(this_thread,                                                             \
                (struct memory_action){                                                  \
                    .type = action_type, .payload_bytes = sizeof(payload), __VA_ARGS__}, \
                &(payload))

#define WORD(pointer) ((uint64_t)(uintptr_t)(pointer))
