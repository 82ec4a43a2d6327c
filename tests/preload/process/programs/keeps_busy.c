/* Allocates until its stdin is closed, and then more than a ring holds. */
#include "common.h"

#include <poll.h>

int main(void)
{
    REQUIRE(write(1, "ready\n", 6) == 6);
    while (poll(&(struct pollfd){0, POLLIN, 0}, 1, 0) == 0)
        churn(LONG_CHURN);
    churn(LONG_CHURN);
    return 3;
}
