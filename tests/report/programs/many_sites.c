/* Keeps one block from each of 10^DIGITS stacks. */
#include <stdlib.h>

static void *volatile kept;

static void descend(int digits, unsigned number);

#define DIGIT(digit)                                                                 \
    static __attribute__((noinline)) void digit_##digit(int digits, unsigned number) \
    {                                                                                \
        if (digits)                                                                  \
            descend(digits, number * 10 + (digit));                                  \
        else                                                                         \
            kept = malloc(16 + (number * 10 + (digit)) % 1000);                      \
        kept = NULL;                                                                 \
    }
#define DIGITS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
DIGITS(DIGIT)

static void descend(int digits, unsigned number)
{
#define CALL(digit) digit_##digit(digits - 1, number);
    DIGITS(CALL)
}

int main(int argc, char **argv)
{
    descend(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1, 0);
}
