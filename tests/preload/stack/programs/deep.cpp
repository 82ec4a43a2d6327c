// Holds blocks at the bottom of a deep recursion, on the way out of it, and after leaving deep
// alloca frames by longjmp and by an exception.
#include "common.h"

#include <alloca.h>
#include <csetjmp>

enum { LEVELS = 20000 };
static jmp_buf target;

FRAME void recurse(int level)
{
    if (level < LEVELS)
        recurse(level + 1);
    hold(level < 10 ? 1000 + level : level >= 2000 ? 7 : 1);
    KEEP(0);
}

FRAME void sink(int levels, bool throws)
{
    KEEP(alloca(100 + levels));
    if (levels)
        sink(levels - 1, throws);
    hold(2);
    if (throws)
        throw 1;
    if (!levels)
        longjmp(target, 1);
}

FRAME void after_leaving(size_t bytes)
{
    KEEP(alloca(bytes));
    hold(bytes);
    KEEP(0);
}

int main()
{
    recurse(0);
    if (!setjmp(target))
        sink(50, false);
    after_leaving(3000);
    try {
        sink(50, true);
    } catch (int) {
        after_leaving(3001);
    }
}
