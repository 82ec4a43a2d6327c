#include "collector/inlet/sampling.h"

_Atomic uint8_t sample_filter[SAMPLE_FILTER_SLOTS];

void sample_filter_add(uint64_t address, int step)
{
    _Atomic uint8_t *slot = sample_filter_slot(address);
    uint8_t count = *slot;
    while (count != UINT8_MAX && !atomic_compare_exchange_weak(slot, &count, count + step))
        ;
}

struct holding sample_weight(uint64_t mean_bytes, uint64_t address, uint64_t bytes)
{
    if (!bytes || bytes >= sample_large_bytes(mean_bytes))
        return (struct holding){bytes, 1};
    /* The count is rounded up or down by the address, so that the block's free rounds alike. */
    uint64_t dither = (address * 0x9e3779b97f4a7c15 >> 32) % bytes;
    return (struct holding){mean_bytes, (mean_bytes + dither) / bytes};
}
