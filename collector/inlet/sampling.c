#include "collector/inlet/sampling.h"

_Atomic uint8_t sample_filter[SAMPLE_FILTER_SLOTS];

void sample_filter_add(uint64_t address, int step)
{
    _Atomic uint8_t *slot = sample_filter_slot(address);
    uint8_t count = *slot;
    while (count != UINT8_MAX && !atomic_compare_exchange_weak(slot, &count, count + step))
        ;
}
