#include "preload/cuda/call.h"

#include "preload/cuda/poll.h"

__thread struct open_calls open_calls;

int call_missing(const struct call *call)
{
    enum { RUNTIME_INSUFFICIENT_DRIVER = 35 };
    return call->hook->is_runtime ? RUNTIME_INSUFFICIENT_DRIVER : CUDA_ERROR_NOT_INITIALIZED;
}

void call_begin_change(struct call *call)
{
    if (!call->is_changing)
        poll_begin_change();
    call->is_changing = true;
}

void call_end_change(struct call *call)
{
    if (call->is_changing)
        poll_end_change();
    call->is_changing = false;
}

const char *call_name(const struct call *call)
{
    return (open_calls.runtime ? open_calls.runtime : call->hook)->base;
}

uint32_t call_stack(const struct call *call)
{
    return thread_stack(call->thread, open_calls.runtime ? open_calls.runtime_start : call->start);
}
