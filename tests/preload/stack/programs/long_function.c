/* Allocates from 3,000 calls in one function, whose frame size changes with their arguments. Every
 * second one is made on a second pass, so its table is read both onwards and from the start. */
#include "common.h"

FRAME void take(int first, ...)
{
    hold(first);
    KEEP(0);
}

#define SIX 1, 2, 3, 4, 5, 6
#define CALLS            \
    take(SIX, 7);        \
    if (is_second_pass)  \
        take(SIX, SIX);  \
    take(SIX, SIX, SIX); \
    if (is_second_pass)  \
        take(SIX);
#define FIVE(text) text text text text text

FRAME void initialise(volatile int is_second_pass) // NOLINT(readability-function-size)
{
    FIVE(FIVE(FIVE(CALLS CALLS CALLS CALLS CALLS CALLS)))
    KEEP(0);
}

int main(void)
{
    initialise(0);
    initialise(1);
}
