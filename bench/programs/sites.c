/* Leaks from 100,000 different stacks, or as many as its argument says: each digit of a number
 * picks the next function. */
#include <stdlib.h>

enum { DIGITS = 5, SITES = 100000 };

typedef void step(int number, int digits);
static step *const steps[10];
static void *volatile kept;

#define STEP(digit)                                                           \
    static __attribute__((noinline)) void step##digit(int number, int digits) \
    {                                                                         \
        if (digits)                                                           \
            steps[number % 10](number / 10, digits - 1);                      \
        else                                                                  \
            kept = malloc(100 + (digit));                                     \
        __asm__ volatile("" ::"i"(digit) : "memory");                         \
    }
#define EACH_DIGIT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define NAME(digit) step##digit,
EACH_DIGIT(STEP)
static step *const steps[10] = {EACH_DIGIT(NAME)};

int main(int argc, char **argv)
{
    for (int number = argc > 1 ? atoi(argv[1]) : SITES; number--;)
        step0(number, DIGITS);
}
