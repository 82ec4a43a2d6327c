#include "preload/runtime/priority.h"

#include "common/system.h"

#include <sched.h>

bool priority_is_real_time(void)
{
    long policy = SYS(sched_getscheduler, 0) & ~SCHED_RESET_ON_FORK;
    return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
}

void priority_begin(void)
{
    if (priority_is_real_time())
        SYS(sched_setscheduler, 0, SCHED_OTHER, &(struct sched_param){0});
}
