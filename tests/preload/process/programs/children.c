/* Starts itself again in the way that is named. The new image holds 222 bytes. */
#include "common.h"

#include <spawn.h>

static void replace(int argc, char **argv, char **child)
{
    if (IS("execv"))
        execv(child[0], child);
    if (IS("execvp"))
        execvp(child[0], child);
    if (IS("execl"))
        execl(child[0], child[0], child[1], NULL);
    if (IS("execlp"))
        execlp(child[0], child[0], child[1], NULL);
    if (IS("execle"))
        execle(child[0], child[0], child[1], NULL, environ);
    if (IS("fexecve"))
        fexecve(open(child[0], O_RDONLY), child, environ);
    if (IS("SYS_execve"))
        syscall(SYS_execve, child[0], child, environ);
}

int main(int argc, char **argv)
{
    if (IS("child")) {
        hold(222);
        return 5;
    }
    hold(100);
    char *missing[] = {"/no/such/program", "child", NULL}, *child[] = {argv[0], "child", NULL};
    replace(argc, argv, missing);
    REQUIRE(execv(missing[0], missing) == -1 && errno == ENOENT);
    hold(11);
    replace(argc, argv, child);

    pid_t pid = 0;
    if (IS("vfork") && (pid = vfork()) == 0) { // NOLINT(*vfork,*unsafe-functions)
        execv(missing[0], missing);
        execv(child[0], child);
        _exit(1);
    }
    if (IS("posix_spawn"))
        REQUIRE(posix_spawn(&pid, child[0], NULL, NULL, child, environ) == 0);
    if (IS("system")) {
        setenv("PROGRAM", argv[0], true);
        return WEXITSTATUS(system("exec \"$PROGRAM\" child"));
    }
    return status_of(pid);
}
