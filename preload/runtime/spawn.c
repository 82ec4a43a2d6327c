/* A child that has called exec always signals its parent, so the command is the child of a
 * go-between, which ends without a signal and cannot be seen by the program's wait. Both borrow our
 * memory, as after vfork. */
#include "preload/runtime/spawn.h"

#include "collector/base/pages.h"
#include "common/patience.h"
#include "common/system.h"
#include "preload/runtime/service.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { STACK_BYTES = 32 << 10 };

struct job {
    const struct command *command;
    char *stacks;
};

static void set_handler(int signal, sighandler_t handler)
{
    uintptr_t action[4] = {(uintptr_t)handler};
    SYS(rt_sigaction, signal, action, NULL, sizeof(uint64_t));
}

/* What the program has limited itself to is no measure for the report. */
static void lift_soft_limit(int resource)
{
    struct rlimit limit = {0};
    if (SYS(prlimit64, 0, resource, NULL, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    SYS(prlimit64, 0, resource, &limit, NULL);
}

static int become_command(void *argument)
{
    const struct command *command = ((const struct job *)argument)->command;
    lift_soft_limit(RLIMIT_AS);
    lift_soft_limit(RLIMIT_DATA);
    lift_soft_limit(RLIMIT_NOFILE);
    SYS(chdir, command->folder);
    int nothing = SYS(openat, AT_FDCWD, "/dev/null", O_RDWR);
    for (int descriptor = 2; descriptor >= 0; descriptor--) {
        SYS(dup3, descriptor && command->output >= 0 ? command->output : nothing, descriptor, 0);
        SYS(fcntl, descriptor, F_SETFD, 0);
    }
    system_restore_signals(0);
    SYS(execve, command->arguments[0], command->arguments, command->environment);
    return 127;
}

static int go_between(void *argument)
{
    const struct job *job = argument;
    SYS(rt_sigprocmask, SIG_SETMASK, &(uint64_t){UINT64_MAX}, NULL, sizeof(uint64_t));
    for (int signal = 1; signal < NSIG; signal++)
        set_handler(signal, signal == SIGPIPE || signal == SIGXFSZ ? SIG_IGN : SIG_DFL);
    long child = clone_and_call(CLONE_VM | CLONE_VFORK | SIGCHLD, job->stacks + STACK_BYTES, NULL,
                                NULL, become_command, argument);
    return !patience_wait_for_child((int)child, service_pulse);
}

bool spawn_and_wait(const struct command *command)
{
    struct job job = {command, pages_map(2 * STACK_BYTES, PAGES_WIPED)};
    if (!job.stacks)
        return false;
    long child = clone_and_call(CLONE_VM | CLONE_VFORK, job.stacks + 2 * STACK_BYTES, NULL, NULL,
                                go_between, &job);
    int status = -1;
    if (child > 0)
        SYS(wait4, child, &status, __WALL, NULL);
    pages_unmap(job.stacks, 2 * STACK_BYTES);
    return status == 0;
}
