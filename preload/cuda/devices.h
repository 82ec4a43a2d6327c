/* The devices that the program has used, and the contexts in which we may ask about them. We never
 * create or retain one. Any thread, between thread_enter and thread_leave. */
#pragma once

#include "preload/cuda/call.h"
#include "preload/cuda/nvml.h"

struct known_context {
    CUcontext handle;
    int references; /* the retains and attaches that we saw */
    int closers;    /* calls under way that may end it */
    bool is_primary;
    /* The handle is that of a green context, which stands for the primary one. Only one thread at a
     * time may use it, so we never do. */
    bool is_green;
    struct timers *timers;
};

struct known_device {
    int ordinal;
    _Atomic int64_t headroom; /* it cannot be at a new peak until this many bytes are allocated */
    atomic_bool has_graph_memory;
    atomic_bool has_contexts; /* so that an allocation need not wait for a poll to learn it */

    /* Guards the rest, and is held while we use one of the contexts. Each device has its own, so
     * that a driver call that blocks on one device never holds up another. */
    struct lock lock;
    VECTOR(struct known_context) contexts;
    struct nvml_device nvml;
    struct nvml_reading nvml_reading;
    int64_t used_at_nvml_reading;
    int measured_calls;
    struct gpu_poll_end measure;
};

extern struct known_device *_Atomic devices[MAX_DEVICES];

#define devices_for_each(device)                               \
    for (struct known_device *device = device_from(0); device; \
         device = device_from(device->ordinal + 1))

struct known_device *device_from(int ordinal);
/* Finds or adds a device. NULL if the driver does not know it, or the program is exiting. */
struct known_device *device_use(int ordinal);
/* The device of the thread's current context, or NO_DEVICE. */
int device_current(void);
/* The device of a known context, or NULL. */
struct known_device *device_of_context(CUcontext handle);

/* These three need the device's lock. For NULL, the first finds the primary context. */
struct known_context *device_find_context(struct known_device *device, CUcontext handle);
struct known_context *device_add_context(struct known_device *device, struct known_context context);
void device_remove_context(struct known_device *device, struct known_context *context);

/* True if the device's primary context is active. */
bool device_has_primary(int ordinal);

/* Our own calls come between these two. They neither break a stream capture nor leave a trace in
 * the thread's state. `context` may be NULL, and must be kept alive by the device's lock. */
struct visit {
    CUstreamCaptureMode mode;
    bool is_relaxed, has_pushed, has_context;
};
struct visit visit_begin(const struct known_device *device, const struct known_context *context);
void visit_end(struct visit visit);

/* The thread's current context as last seen, so that a launch need not ask the driver. */
extern __thread CUcontext last_context;
CUcontext context_refresh(void);

static inline CUcontext context_assumed(void)
{
    return last_context || usage_has_closed ? last_context : context_refresh();
}
