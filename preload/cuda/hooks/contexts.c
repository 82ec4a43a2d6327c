/* Hooks that make, end and switch contexts. */
#include "preload/cuda/hooks/contexts.h"

#include "preload/cuda/contexts.h"
#include "preload/cuda/hook.h"
#include "preload/cuda/loading.h"
#include "preload/cuda/measure.h"
#include "preload/cuda/memory.h"
#include "preload/cuda/timing.h"

/* A context is named by its handle, or the primary one by its device alone. */
struct subject {
    struct known_device *device;
    CUcontext handle;
};

static void begin_creation(struct call *call, CUdevice ordinal)
{
    measure_context_begin(call->device = device_use(ordinal));
}

static void begin_retain(struct call *call, CUdevice ordinal)
{
    if (!usage_has_closed && !device_has_primary(ordinal))
        begin_creation(call, ordinal);
}

enum context_sort { CONTEXT_OWN, CONTEXT_PRIMARY, CONTEXT_GREEN };

/* A green context retains the primary one. That reference goes uncounted, since its release does
 * not name a device. */
static void end_creation(struct call *call, uint64_t handle, CUdevice ordinal,
                         enum context_sort sort)
{
    static atomic_flag is_later;
    /* The runtime may register its exit handler as late as now. */
    if (handle && !atomic_flag_test_and_set(&is_later))
        usage_close_at_exit();
    struct known_device *device = handle ? device_use(ordinal) : NULL;
    struct known_context context = {(CUcontext)handle, .references = sort != CONTEXT_GREEN,
                                    .is_primary = sort != CONTEXT_OWN,
                                    .is_green = sort == CONTEXT_GREEN};
    if (device)
        contexts_announce(device, context, call->device ? call_stack(call) : 0);
    measure_context_end(call->device);
    if (call->device && call->result == CUDA_ERROR_OUT_OF_MEMORY)
        report_allocation(
            call, (struct request){.bytes = UNKNOWN_REQUEST, .location = {KIND_DEVICE, ordinal}});
    last_context = NULL;
}

static struct subject by_handle(CUcontext handle)
{
    return (struct subject){device_of_context(handle), handle};
}

static struct subject primary_of(CUdevice ordinal)
{
    return (struct subject){ordinal >= 0 && ordinal < MAX_DEVICES ? devices[ordinal] : NULL, NULL};
}

/* Returns the references that the context will have once the calls under way have ended. */
static int adjust(struct subject subject, int references, int closers)
{
    if (!subject.device)
        return 0;
    lock_take(&subject.device->lock);
    struct known_context *context = device_find_context(subject.device, subject.handle);
    if (context) {
        context->closers += closers;
        context->references += references;
    }
    references = context ? context->references - context->closers : 0;
    lock_release(&subject.device->lock);
    return references;
}

static void announce_end(struct call *call, struct subject subject)
{
    if (subject.handle)
        begin_release(call, RELEASE_CONTEXT, 0, WORD(subject.handle), 0);
    else
        begin_release(call, RELEASE_PRIMARY, 0, subject.device->ordinal, 0);
}

static bool has_no_visitors(const void *argument)
{
    const struct subject *subject = argument;
    lock_take(&subject->device->lock);
    const struct known_context *context = device_find_context(subject->device, subject->handle);
    bool has_none = !context || !context->visitors;
    lock_release(&subject->device->lock);
    return has_none;
}

/* Our count of references is only a guess at whether the call will end the context. It lets the
 * blocks leave the ledger before their addresses can be given out again. */
static void begin_close(struct call *call, struct subject subject, bool is_certain)
{
    if (!(call->device = subject.device))
        return;
    timing_collect(subject.device);
    call_begin_change(call);
    if (adjust(subject, 0, 1) > 0 && !is_certain)
        return;
    /* CUDA does not allow a context to end while another thread is using it. */
    usage_wait_until(has_no_visitors, &subject);
    announce_end(call, subject);
}

static void forget(struct subject subject)
{
    lock_take(&subject.device->lock);
    struct known_context *context = device_find_context(subject.device, subject.handle);
    if (context)
        device_remove_context(subject.device, context);
    lock_release(&subject.device->lock);
}

static void end_context(struct call *call, struct subject subject)
{
    announce_end(call, subject);
    end_release(call);
    forget(subject);
    seen_clear();
    subject.device->listed_ns = 0;
    call_end_change(call);
    measure_level(subject.device);
}

static void end_close(struct call *call, CUcontext handle, bool has_ended)
{
    struct subject subject = {call->device, handle};
    last_context = NULL;
    if (!subject.device)
        return;
    if (call_succeeded(call) && has_ended)
        return end_context(call, subject);
    withdraw_release(call);
    adjust(subject, -call_succeeded(call), -1);
}

static void end_detach(struct call *call, CUcontext handle)
{
    end_close(call, handle, adjust((struct subject){call->device, handle}, 0, 0) <= 0);
}

/* At exit the runtime releases its context, which must not hide what the program left in it. */
static void begin_primary_release(struct call *call, CUdevice ordinal)
{
    if (!usage_has_closed)
        begin_close(call, primary_of(ordinal), false);
}

static void end_primary_release(struct call *call, CUdevice ordinal)
{
    end_close(call, NULL, call->device && call_succeeded(call) && !device_has_primary(ordinal));
}

void contexts_notice_resets(struct call *call)
{
    devices_for_each (device) {
        lock_take(&device->lock);
        bool is_known = device_find_context(device, NULL);
        lock_release(&device->lock);
        if (is_known && call_succeeded(call) && !device_has_primary(device->ordinal))
            end_context(call, (struct subject){device, NULL});
    }
}

static void end_green_destroy(struct call *call)
{
    last_context = NULL;
    if (!usage_has_closed)
        contexts_notice_resets(call);
}

static void note_switch(const struct call *call, CUcontext handle)
{
    if (call_succeeded(call))
        last_context = handle;
}

// clang-format off
HOOK(cuCtxCreate, _v2, 3020, (CUcontext *out, unsigned flags, CUdevice device),
    (out, flags, device),
    begin_creation(call, device), end_creation(call, OUTPUT(out), device, CONTEXT_OWN))
HOOK(cuCtxCreate, _v3, 11040,
    (CUcontext *out, void *affinities, int count, unsigned flags, CUdevice device),
    (out, affinities, count, flags, device),
    begin_creation(call, device), end_creation(call, OUTPUT(out), device, CONTEXT_OWN))
HOOK(cuCtxCreate, _v4, 12050, (CUcontext *out, void *options, unsigned flags, CUdevice device),
    (out, options, flags, device),
    begin_creation(call, device), end_creation(call, OUTPUT(out), device, CONTEXT_OWN))
HOOK(cuCtxDestroy, , 2000, (CUcontext context), (context),
    begin_close(call, by_handle(context), true), end_close(call, context, true))
HOOK(cuCtxDestroy, _v2, 4000, (CUcontext context), (context),
    begin_close(call, by_handle(context), true), end_close(call, context, true))
HOOK(cuCtxAttach, , 2000, (CUcontext *out, unsigned flags), (out, flags),
    NOTHING, if (OUTPUT(out)) adjust(by_handle(*out), 1, 0))
HOOK(cuCtxDetach, , 2000, (CUcontext context), (context),
    begin_close(call, by_handle(context), false), end_detach(call, context))
HOOK(cuGreenCtxCreate, , 12040, (void **out, void *resources, CUdevice device, unsigned flags),
    (out, resources, device, flags),
    begin_retain(call, device), end_creation(call, OUTPUT(out), device, CONTEXT_GREEN))
HOOK(cuGreenCtxDestroy, , 12040, (void *context), (context),
    call_begin_change(call), end_green_destroy(call))

HOOK(cuDevicePrimaryCtxRetain, , 7000, (CUcontext *out, CUdevice device), (out, device),
    begin_retain(call, device), end_creation(call, OUTPUT(out), device, CONTEXT_PRIMARY))
HOOK(cuDevicePrimaryCtxRelease, , 7000, (CUdevice device), (device),
    begin_primary_release(call, device), end_primary_release(call, device))
HOOK(cuDevicePrimaryCtxRelease, _v2, 11000, (CUdevice device), (device),
    begin_primary_release(call, device), end_primary_release(call, device))
HOOK(cuDevicePrimaryCtxReset, , 7000, (CUdevice device), (device),
    begin_close(call, primary_of(device), true), end_close(call, NULL, true))
HOOK(cuDevicePrimaryCtxReset, _v2, 11000, (CUdevice device), (device),
    begin_close(call, primary_of(device), true), end_close(call, NULL, true))

HOOK(cuCtxSetCurrent, , 4000, (CUcontext context), (context),
    NOTHING, note_switch(call, context))
HOOK(cuCtxPushCurrent, , 2000, (CUcontext context), (context),
    NOTHING, note_switch(call, context))
HOOK(cuCtxPushCurrent, _v2, 4000, (CUcontext context), (context),
    NOTHING, note_switch(call, context))
HOOK(cuCtxPopCurrent, , 2000, (CUcontext *out), (out),
    NOTHING, if (call_succeeded(call)) context_refresh())
HOOK(cuCtxPopCurrent, _v2, 4000, (CUcontext *out), (out),
    NOTHING, if (call_succeeded(call)) context_refresh())
// clang-format on
