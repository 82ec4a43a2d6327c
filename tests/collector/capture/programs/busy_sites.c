/* busy_sites SITES PASSES: each pass allocates or frees one block at every site, and then prints
 * its number. Site N's blocks have 1,000 + N % 5,000 bytes. It gains one in each of N % 5 + 1
 * passes, and then loses them in as many. Each pass also keeps 100,000 bytes more through hold().
 * Without PASSES it never ends. */
#include "tests/preload/process/programs/common.h"

enum { DIGITS = 6, MOST_BLOCKS = 5 };

typedef void *step(int number, int digits, size_t bytes);
static step *const steps[10];

/* Each digit of a site's number picks the next function, so each has a stack of its own. */
#define STEP(digit)                                                                                \
    SITE void *step##digit(int number, int digits, size_t bytes)                                   \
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
    static void *blocks[1000000][MOST_BLOCKS];
    REQUIRE(argc > 1);
    long sites = strtol(argv[1], NULL, 10), passes = argc > 2 ? strtol(argv[2], NULL, 10) : -1;
    for (long pass = 0; pass != passes; pass++, usleep(10000)) {
        for (int site = 0; site < sites; site++) {
            long most = site % MOST_BLOCKS + 1, phase = pass % (2 * most);
            if (phase < most)
                blocks[site][phase] = step0(site, DIGITS, 1000 + site % 5000);
            else
                free(blocks[site][phase - most]);
        }
        hold(100000);
        char line[32];
        REQUIRE(write(1, line, snprintf(line, sizeof line, "%ld\n", pass)) > 0);
    }
    wait_for_the_test();
}
