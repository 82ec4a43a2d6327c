#include "report/symbols/ranges.h"

#include <sys/param.h>

ORDER(by_start, struct range, RISING(start) ?: RISING(merit));

void ranges_sort(struct ranges *ranges)
{
    array_sort(ranges, by_start);
    uint64_t reach = 0;
    array_for_each (range, ranges)
        range->reach = reach = MAX(reach, range->end);
}

const void *ranges_find(const struct ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low && ranges->items[low - 1].reach > address; low--)
        if (ranges->items[low - 1].end > address)
            return ranges->items[low - 1].item;
    return NULL;
}
