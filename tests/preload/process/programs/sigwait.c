/* Waits for signals that it has blocked. Any thread that had not would die of them. */
#include "common.h"

int main(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    const int numbers[] = {SIGUSR1, SIGTERM, SIGINT, SIGPIPE, SIGXFSZ, SIGRTMIN};
    for (int round = 0, taken; round < 60; round++) {
        kill(getpid(), numbers[round % 6]);
        churn(LONG_CHURN / 10);
        REQUIRE(sigwait(&signals, &taken) == 0 && taken == numbers[round % 6]);
    }
    hold(111);
}
