/* Changes namespace in ways that the kernel allows only to a process with one thread. */
#include "common.h"

#include <sched.h>

static void join_a_child(int type, const char *name)
{
    int ready[2];
    REQUIRE(pipe(ready) == 0);
    pid_t child = fork();
    if (child == 0) {
        REQUIRE(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0);
        close(ready[1]);
        pause();
    }
    close(ready[1]);
    char path[64];
    REQUIRE(read(ready[0], path, 1) == 0);
    snprintf(path, sizeof path, "/proc/%d/ns/user", child);
    int user = open(path, O_RDONLY);
    snprintf(path, sizeof path, "/proc/%d/ns/%s", child, name);
    int other = open(path, O_RDONLY);
    kill(child, SIGKILL);
    REQUIRE(status_of(child) == -SIGKILL);
    REQUIRE(setns(user, CLONE_NEWUSER) == 0 && setns(other, type) == 0);
}

int main(int argc, char **argv)
{
    hold(100);
    /* As a test runner does. */
    int aside = dup(2);
    dup2(1, 2);
    errno = 0;
    if (IS("unshare"))
        REQUIRE(unshare(CLONE_NEWUSER) == 0 && errno == 0);
    if (IS("SYS_unshare"))
        REQUIRE(syscall(SYS_unshare, CLONE_NEWUSER) == 0);
    if (IS("setns"))
        join_a_child(CLONE_NEWNS, "mnt");
    dup2(aside, 2);
    if (IS("pid"))
        REQUIRE(unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);
    REQUIRE(unshare(1) == -1 && errno == EINVAL);
    churn(LONG_CHURN);
    hold(11);
}
