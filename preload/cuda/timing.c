#include "preload/cuda/timing.h"

#include "preload/cuda/capturing.h"
#include "preload/runtime/life.h"

/* Launches beyond this many incomplete ones in a context are counted, but not timed. */
enum { MAX_RUNNING = 16384, COLLECT_EVERY = 256 };

struct timer {
    CUevent start, stop;
    struct known_device *device;
    CUcontext context;
    struct timer *next;
};

struct timers {
    struct timer *idle, *running;
    size_t running_count;
};

static void put_on(struct timer **list, struct timer *timer)
{
    timer->next = *list;
    *list = timer;
}

static void free_all(struct timer *timer)
{
    for (struct timer *next; timer; timer = next) {
        next = timer->next;
        heap_free(timer, sizeof *timer);
    }
}

void timers_destroy(struct timers *timers)
{
    if (!timers)
        return;
    free_all(timers->idle);
    free_all(timers->running);
    heap_free(timers, sizeof *timers);
}

static struct timer *make_timer(struct known_device *device, CUcontext context)
{
    struct timer *timer = heap_alloc(sizeof *timer);
    struct visit visit = visit_begin(device, context);
    bool is_made = timer && visit.has_context &&
                   DRIVER(cuEventCreate, &timer->start, CU_EVENT_DEFAULT) == CUDA_SUCCESS &&
                   DRIVER(cuEventCreate, &timer->stop, CU_EVENT_DEFAULT) == CUDA_SUCCESS;
    visit_end(visit);
    if (!is_made) {
        heap_free(timer, sizeof *timer);
        return NULL;
    }
    timer->device = device;
    timer->context = context;
    return timer;
}

static struct timer *take_timer(struct known_device *device, CUcontext handle)
{
    lock_take(&device->lock);
    struct known_context *context = device_find_context(device, handle);
    if (context && !context->timers)
        context->timers = heap_alloc(sizeof *context->timers);
    struct timers *timers = context ? context->timers : NULL;
    bool has_room = timers && timers->running_count < MAX_RUNNING;
    struct timer *timer = has_room ? timers->idle : NULL;
    if (timer)
        timers->idle = timer->next;
    lock_release(&device->lock);
    return timer || !has_room ? timer : make_timer(device, handle);
}

/* Returns the number of running timers. */
static size_t give_back(struct timer *timer, bool is_running)
{
    struct known_device *device = timer->device;
    size_t running = 0;
    lock_take(&device->lock);
    struct known_context *context = device_find_context(device, timer->context);
    if (context && context->timers) {
        put_on(is_running ? &context->timers->running : &context->timers->idle, timer);
        running = context->timers->running_count += is_running;
    } else {
        heap_free(timer, sizeof *timer);
    }
    lock_release(&device->lock);
    return running;
}

void timing_begin(struct call *call, CUstream stream)
{
    struct known_device *device = usage_has_closed ? NULL : device_use(device_current());
    CUcontext handle = device ? context_refresh() : NULL;
    if (!handle)
        return;
    struct timer *timer = take_timer(device, handle);
    if (timer && DRIVER(cuEventRecord, timer->start, stream) == CUDA_SUCCESS)
        call->timer = timer;
    else if (timer)
        give_back(timer, false);
}

void timing_end(struct call *call, CUstream stream, CUfunction function)
{
    struct timer *timer = call->timer;
    struct known_device *device = timer->device;
    bool is_running =
        call_succeeded(call) && DRIVER(cuEventRecord, timer->stop, stream) == CUDA_SUCCESS;
    struct gpu_target target = {.context = WORD(timer->context), .stream = WORD(stream)};
    if (is_running) {
        PUSH(GPU_TIMER, .address = WORD(timer), .bytes = WORD(function));
        PUSH_WITH(target, GPU_EVENT_RECORD, .address = WORD(timer->stop));
    }
    if (give_back(timer, is_running) % COLLECT_EVERY == 0)
        timing_collect(device);
}

static void report(const struct timer *timer)
{
    float milliseconds;
    if (DRIVER(cuEventElapsedTime, &milliseconds, timer->start, timer->stop) == CUDA_SUCCESS &&
        milliseconds >= 0)
        PUSH(GPU_KERNEL_TIME, .address = WORD(timer),
             .bytes = (uint64_t)(milliseconds * 1e6 + 0.5));
    struct gpu_target target = {.event = WORD(timer->stop)};
    PUSH_WITH(target, GPU_IDLE);
}

/* Takes the context's running timers away, so that the driver is asked with no lock held. */
static struct timer *take_running(struct known_device *device, CUcontext handle)
{
    struct timer *running = NULL;
    lock_take(&device->lock);
    struct known_context *context = device_find_context(device, handle);
    if (context && context->timers) {
        running = context->timers->running;
        *context->timers = (struct timers){.idle = context->timers->idle};
    }
    lock_release(&device->lock);
    return running;
}

static void collect_in(struct known_device *device, CUcontext context)
{
    struct visit visit = visit_begin(device, context);
    struct timer *timer =
        visit.has_context && visit.is_relaxed ? take_running(device, context) : NULL;
    for (struct timer *next; timer; timer = next) {
        next = timer->next;
        CUresult result = DRIVER(cuEventQuery, timer->stop);
        if (result == CUDA_SUCCESS)
            report(timer);
        give_back(timer, result == CUDA_ERROR_NOT_READY);
    }
    visit_end(visit);
}

/* The next context with running timers, from `*index` on, or NULL. */
static CUcontext next_busy_context(struct known_device *device, size_t *index)
{
    CUcontext handle = NULL;
    lock_take(&device->lock);
    while (!handle && *index < device->contexts.count) {
        const struct known_context *context = &device->contexts.items[(*index)++];
        if (context->timers && context->timers->running)
            handle = context->handle;
    }
    lock_release(&device->lock);
    return handle;
}

void timing_collect(struct known_device *device)
{
    if (settings.kernels != KERNELS_TIMED || usage_has_closed || open_captures)
        return;
    CUcontext context;
    for (size_t index = 0; (context = next_busy_context(device, &index));)
        collect_in(device, context);
}
