/* Finds the range of addresses that holds one, in logarithmic time. Private to symbols/. One
 * thread. */
#pragma once

#include "report/base/memory.h"

#include <stdint.h>

struct range {
    uint64_t start, end;
    uint64_t reach; /* the highest end so far, once sorted */
    int merit;      /* decides between ranges with one start */
    const void *item;
};

NAMED_ARRAY(ranges, struct range);

void ranges_sort(struct ranges *ranges);
/* The item of the innermost range, or NULL. */
const void *ranges_find(const struct ranges *ranges, uint64_t address);
