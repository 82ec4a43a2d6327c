/* Takes a real-time priority unless it has one, never lets go of the processor, and is killed after
 * 0.7 s. Each step is a block of 1000 bytes, and a line with the milliseconds that are left. */
#include "common.h"

#include <sched.h>
#include <time.h>

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv)
{
    struct sched_param priority = {.sched_priority = atoi(argv[argc - 1])};
    if (sched_getscheduler(0) != SCHED_FIFO)
        REQUIRE(pthread_setschedparam(pthread_self(), SCHED_FIFO, &priority) == 0);
    for (long end = now_ms() + 700, next = 0, now; (now = now_ms()) < end;) {
        if (now < next)
            continue;
        hold(1000);
        char line[32];
        REQUIRE(write(1, line, snprintf(line, sizeof line, "%ld\n", end - now)) > 0);
        next = now + 10;
    }
    pthread_kill(pthread_self(), SIGKILL);
}
