/* Holds 1,000 bytes more each millisecond, and prints the time of each step. */
#include "tests/preload/process/programs/common.h"

#include <time.h>

int main(void)
{
    start(churn_for_ever);
    for (;; usleep(1000)) {
        hold(1000);
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        dprintf(1, "%lld\n", now.tv_sec * 1000000000LL + now.tv_nsec);
    }
}
