#include "preload/cuda/loading.h"

#include "preload/cuda/measure.h"
#include "preload/cuda/memory.h"

_Alignas(64) _Atomic uint64_t seen_keys[SEEN_SLOTS];

static void seen_add(uint64_t key)
{
    _Atomic uint64_t *line = seen_line(key);
    for (int way = 0; way < SEEN_WAYS; way++) {
        uint64_t none = 0;
        if (atomic_compare_exchange_strong(&line[way], &none, key))
            return;
    }
    line[(key >> 32) % SEEN_WAYS] = key;
}

void seen_remove(uint64_t key)
{
    _Atomic uint64_t *line = seen_line(key);
    for (int way = 0; way < SEEN_WAYS; way++)
        if (line[way] == key)
            line[way] = 0;
}

void seen_clear(void)
{
    for (int slot = 0; slot < SEEN_SLOTS; slot++)
        if (atomic_load_explicit(&seen_keys[slot], memory_order_relaxed))
            seen_keys[slot] = 0;
}

void begin_load(struct call *call)
{
    if (!usage_has_closed && context_refresh())
        call->is_polled = measure_load_begin(call->device = device_use(device_current()));
}

void end_load(struct call *call)
{
    call_end_change(call);
    measure_load_end(call->device, last_context, call->is_polled);
    if (call->first_sight && call_succeeded(call))
        seen_add(call->first_sight);
    if (call->device && call->result == CUDA_ERROR_OUT_OF_MEMORY)
        report_allocation(call, (struct request){.bytes = UNKNOWN_REQUEST,
                                                 .location = {KIND_DEVICE, call->device->ordinal}});
}
