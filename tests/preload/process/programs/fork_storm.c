/* Forks while other threads allocate. Each child makes more events than a ring holds. */
#include "common.h"

int main(int argc, char **argv)
{
    hold(7000);
    start(churn_for_ever);
    start(churn_for_ever);
    for (int i = 0; i < 12; i++) {
        /* A bare fork may copy malloc's lock held, but not that of this thread's own arena. */
        pid_t child = IS("bare") ? (pid_t)syscall(SYS_fork) : fork();
        if (child == 0) {
            churn(LONG_CHURN);
            hold(100 + i);
            _exit(i);
        }
        REQUIRE(status_of(child) == i);
    }
}
