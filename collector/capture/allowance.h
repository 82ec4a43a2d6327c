/* How many bytes each sort of detail may add to the capture, so that a busy process does not wear
 * out a disk. Under the drain lock. */
#pragma once

#include "common/capture/format.h"

/* Who pays for a record: an enum capture_detail, or one of these, which never wait. */
enum {
    PAYER_TOTALS = DETAIL_COUNT, /* paid from the income, ahead of the details */
    PAYER_NOBODY,                /* what is written only once, such as a new site */
    PAYER_COUNT
};

struct allowance {
    int64_t credit[PAYER_COUNT];
    uint64_t time_ns;
};

void allowance_init(struct allowance *allowance);
/* Shares the income since the last call among the details that have spent some of theirs. */
void allowance_refill(struct allowance *allowance, uint64_t time_ns);
