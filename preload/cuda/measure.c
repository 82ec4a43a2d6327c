#include "preload/cuda/measure.h"

#include "common/system.h"
#include "preload/cuda/budget.h"
#include "preload/cuda/poll.h"
#include "preload/cuda/poller.h"
#include "preload/runtime/life.h"
#include "preload/runtime/notes.h"

enum {
    /* An allocator fails several times in a row before it gives up. */
    FAILURES_APART_NS = 1000 * 1000 * 1000,
    /* These get their free figure even when the budget is spent. */
    SPARE_FAILURES = 4,
};

static bool may_poll(const struct known_device *device, enum priority priority)
{
    return device && settings.poll == POLLING_ON && budget_allows(&poll_budget, priority);
}

static void note_unmeasured(void)
{
    if (settings.poll == POLLING_ON)
        process_note(0, "measuring every context and loaded kernel would have taken over 1%% of "
                        "the run, so the memory of some counts as unexplained");
}

void measure_context_begin(struct known_device *device)
{
    if (!device)
        return;
    if (!may_poll(device, PRIORITY_MEASURE))
        note_unmeasured();
    else if (poller_ask(device))
        device->is_polled_for_context = true;
    device->loads.begun++;
}

void measure_context_end(struct known_device *device)
{
    if (!device)
        return;
    device->loads.ended++;
    bool is_polled = atomic_exchange(&device->is_polled_for_context, false);
    if (!(is_polled || may_poll(device, PRIORITY_PEAK)) || !poller_ask(device))
        device->listed_ns = 0;
}

bool measure_load_begin(struct known_device *device)
{
    if (!device)
        return false;
    bool is_allowed = may_poll(device, PRIORITY_MEASURE);
    bool is_polled = is_allowed && poll_driver(device);
    if (!is_allowed)
        note_unmeasured();
    device->loads.begun++;
    return is_polled;
}

void measure_load_end(struct known_device *device, CUcontext context, bool is_polled)
{
    if (!device)
        return;
    struct gpu_load load = {WORD(context), device->ordinal, is_polled};
    PUSH_WITH(load, GPU_LOAD);
    device->loads.ended++;
    if (is_polled || may_poll(device, PRIORITY_PEAK))
        poll_driver(device);
}

void measure_level(struct known_device *device)
{
    if (may_poll(device, PRIORITY_PEAK))
        poll_driver(device);
}

void measure_failure(struct known_device *device)
{
    static _Atomic uint64_t spares_used;
    if (!device || settings.poll == POLLING_OFF)
        return;
    uint64_t now_ns = system_clock_ns(CLOCK_MONOTONIC);
    if (!device->failure_listed_ns || (now_ns >= device->failure_listed_ns + FAILURES_APART_NS &&
                                       budget_allows(&poll_budget, PRIORITY_MEASURE))) {
        device->failure_listed_ns = now_ns;
        poller_ask(device);
    }
    if (budget_allows(&poll_budget, PRIORITY_ENDING) ||
        atomic_fetch_add(&spares_used, 1) < SPARE_FAILURES)
        poll_driver_at_once(device);
    else
        PUSH(GPU_POLL_SKIPPED, .address = device->ordinal);
}
