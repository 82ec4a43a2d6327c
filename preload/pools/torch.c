/* Fills pool:torch. PyTorch's caching allocator tells its profiler of every block, whether or not
 * one is running, through two functions of libc10.so. We stand in front of both. Any thread; the
 * allocator's mutex is held, so events are pushed in the order in which its counters change. */
#include "common/torch.h"
#include "collector/inlet/gpu_events.h"
#include "preload/cuda/measure.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/bindings.h"
#include "preload/runtime/recorder.h"
#include "preload/runtime/thread.h"

#include <stddef.h>

/* The names spell out the parameters' types, so a version that changes them passes us by. */
#define MEMORY_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define OUT_OF_MEMORY "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"

/* c10::Device */
struct torch_device {
    int8_t type, index;
};
enum { DEVICE_TYPE_CUDA = 1 };

/* `bytes` is negative for a free. */
EXPORT void report_memory_usage(void *block, int64_t bytes, size_t allocated, size_t reserved,
                                struct torch_device device) __asm__(MEMORY_USAGE);
EXPORT void report_out_of_memory(int64_t bytes, size_t allocated, size_t reserved,
                                 struct torch_device device) __asm__(OUT_OF_MEMORY);

static inline void push(struct thread *thread, struct memory_action action,
                        struct torch_device device)
{
    const struct pool_event event = {.device = device.index, .name = TORCH_POOL};
    action.payload_bytes = offsetof(struct pool_event, name) + sizeof TORCH_POOL;
    thread_push(thread, action, &event);
}

static inline struct thread *enter_for(struct torch_device device)
{
    return device.type == DEVICE_TYPE_CUDA ? thread_enter() : NULL;
}

void report_memory_usage(void *block, int64_t bytes, size_t allocated, size_t reserved,
                         struct torch_device device)
{
    struct thread *thread = enter_for(device);
    if (thread) {
        struct memory_action action = {.type = POOL_FREE, .address = (uintptr_t)block};
        if (bytes >= 0) {
            action.type = POOL_ALLOC;
            action.bytes = bytes;
            action.stack = thread_stack(thread, STACK_START());
        }
        push(thread, action, device);
        thread_leave(thread);
    }
    typeof(report_memory_usage) *real = bindings_get(MEMORY_USAGE, __builtin_return_address(0));
    if (real)
        real(block, bytes, allocated, reserved, device);
}

void report_out_of_memory(int64_t bytes, size_t allocated, size_t reserved,
                          struct torch_device device)
{
    struct thread *thread = enter_for(device);
    if (thread) {
        /* Under a memory fraction no call of the driver has failed, so nobody has polled yet. */
        measure_failure(device_use(device.index));
        push(thread,
             (struct memory_action){.type = POOL_OUT_OF_MEMORY,
                                    .address = reserved,
                                    .bytes = bytes,
                                    .stack = thread_stack(thread, STACK_START())},
             device);
        recorder_flush();
        thread_leave(thread);
    }
    typeof(report_out_of_memory) *real = bindings_get(OUT_OF_MEMORY, __builtin_return_address(0));
    if (real)
        real(bytes, allocated, reserved, device);
}
