/* A handler sends its signal again as if to die of it, and then takes that back. */
#include "common.h"

static void think_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
    signal(number, SIG_IGN);
}

int main(void)
{
    signal(SIGTERM, think_again);
    raise(SIGTERM);
    spike();
    wait_for_the_test();
    return 3;
}
