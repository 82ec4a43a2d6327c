/* Makes random descents 120 deep, each with a stack of its own, and keeps nothing. Argument: how
 * many. */
#include <stdlib.h>

static volatile int balance;

static __attribute__((noinline)) void descend(int depth)
{
    if (!depth) {
        void *volatile leaf = malloc(32);
        free(leaf);
    } else if (random() & 1) {
        descend(depth - 1);
        balance++;
    } else {
        descend(depth - 1);
        balance--;
    }
}

int main(int argc, char **argv)
{
    for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left--)
        descend(120);
}
