#include "collector/gpu/rounding.h"

static void count_in_page(struct rounding *rounding, uint64_t page, int sign)
{
    struct map_entry *entry = map_insert(&rounding->shared_pages, page + 1);
    rounding->pages += !entry->value;
    entry->value += sign;
    if (!entry->value) {
        rounding->pages--;
        map_remove(&rounding->shared_pages, entry);
    }
}

void rounding_count(struct rounding *rounding, uint64_t address, uint64_t bytes, int sign)
{
    uint64_t first = address / DEVICE_PAGE_BYTES, last = (address + bytes - 1) / DEVICE_PAGE_BYTES;
    rounding->block_bytes += sign * (int64_t)bytes;
    count_in_page(rounding, first, sign);
    if (last == first)
        return;
    count_in_page(rounding, last, sign);
    rounding->pages += sign * (int64_t)(last - first - 1);
}

/* Any other outcome means that something else changed too. */
void rounding_compare(struct rounding *rounding, int64_t predicted_bytes, int64_t measured_bytes)
{
    if (predicted_bytes)
        rounding->evidence += (measured_bytes == predicted_bytes) - (measured_bytes == 0);
}
