/* Allocates from ever new stacks under a storm of signals, whose handler may end it. */
#include "common.h"

#include <sys/time.h>

static volatile sig_atomic_t signals_left;

static void count_down(int number)
{
    if (--signals_left == 0)
        _exit(number);
}

SITE void branch(unsigned path, int depth)
{
    if (!depth)
        churn(4);
    else if (path & 1) {
        branch(path >> 1, depth - 1);
        __asm__ volatile("nop");
    } else {
        branch(path >> 1, depth - 1);
        __asm__ volatile("nop; nop");
    }
}

int main(int argc, char **argv)
{
    signals_left = argc > 1 ? (int)strtol(argv[1], NULL, 10) : -1;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_down}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    for (unsigned path = 0; path < 100000 || argc > 1; path++)
        branch(path, argc > 1 ? 20 : 8);
    hold(111);
}
