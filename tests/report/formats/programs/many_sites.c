/* many_sites SITES ROUNDS: each round replaces one block at each of up to 100,000 sites, in a
 * scattered order and with varied sizes. It prints the bytes that it holds at the end. */
#include <stdio.h>
#include <stdlib.h>

enum { DIGITS = 5, MOST_SITES = 100000, SCATTER = 7919 };

typedef void *step(int number, int digits, size_t bytes);
static step *const steps[10];
static void *blocks[MOST_SITES];

/* Each digit of a site's number picks the next function. */
#define STEP(digit)                                                                                \
    static __attribute__((noinline)) void *step##digit(int number, int digits, size_t bytes)       \
    {                                                                                              \
        void *block = digits ? steps[number % 10](number / 10, digits - 1, bytes) : malloc(bytes); \
        __asm__ volatile("" ::"i"(digit) : "memory");                                              \
        return block;                                                                              \
    }
#define EACH_DIGIT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define NAME(digit) step##digit,
EACH_DIGIT(STEP)
static step *const steps[10] = {EACH_DIGIT(NAME)};

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    int sites = atoi(argv[1]);
    size_t held = 0;
    for (int round = atoi(argv[2]); round--;) {
        held = 0;
        for (long i = 0; i < sites; i++) {
            int site = (int)(i * SCATTER % sites);
            size_t bytes = 1 + rand() % 4096;
            free(blocks[site]);
            blocks[site] = step0(site, DIGITS, bytes);
            held += bytes;
        }
    }
    printf("%zu\n", held);
}
