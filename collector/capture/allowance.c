#include "collector/capture/allowance.h"

#include <sys/param.h>

/* Rewriting the capture can write as much again. */
enum { BYTES_PER_SECOND = 36000, NS_PER_BYTE = 1000000000 / BYTES_PER_SECOND };
/* A quiet process saves up enough for a burst. A larger debt is forgiven, or one burst would hold
 * back the detail for minutes. */
enum { MOST_CREDIT = 256 << 10, MOST_DEBT = 32 << 10 };

void allowance_init(struct allowance *allowance)
{
    *allowance = (struct allowance){0};
    for (int detail = 0; detail < DETAIL_COUNT; detail++)
        allowance->credit[detail] = MOST_CREDIT;
}

static int64_t shares_of(const struct allowance *allowance, int detail)
{
    return allowance->credit[detail] == MOST_CREDIT ? 0 : detail == DETAIL_SITES ? 4 : 1;
}

void allowance_refill(struct allowance *allowance, uint64_t time_ns)
{
    int64_t *credit = allowance->credit;
    int64_t income = (time_ns - allowance->time_ns) / NS_PER_BYTE;
    income = MAX(income + credit[PAYER_TOTALS], income / 4);
    credit[PAYER_TOTALS] = 0;
    allowance->time_ns = time_ns;
    /* What one detail has no room for goes to the others in the next round. */
    for (int round = 0; round < DETAIL_COUNT; round++) {
        int64_t shares = 0;
        for (int detail = 0; detail < DETAIL_COUNT; detail++)
            shares += shares_of(allowance, detail);
        int64_t share = shares ? income / shares : 0;
        for (int detail = 0; detail < DETAIL_COUNT; detail++) {
            int64_t had = MAX(credit[detail], -MOST_DEBT);
            credit[detail] = MIN(had + share * shares_of(allowance, detail), MOST_CREDIT);
            income -= credit[detail] - had;
        }
    }
}
