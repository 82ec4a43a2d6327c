/* Exits while other threads allocate. One of them exits as well. */
#include "common.h"

static _Atomic bool is_exiting;

static void *exit_too(void *unused)
{
    while (!is_exiting)
        usleep(1000);
    _exit(3);
    return unused;
}

__attribute__((destructor)) static void late(void)
{
    churn(LONG_CHURN);
    hold(111);
    is_exiting = true;
}

int main(void)
{
    start(churn_for_ever);
    start(churn_for_ever);
    start(exit_too);
    usleep(20000);
    return 3;
}
