/* Waits for any child and counts SIGCHLD, up to and beyond an exec. */
#include "common.h"

static void say_so(int number)
{
    if (write(1, "SIGCHLD\n", 8) != 8)
        _exit(number);
}

int main(int argc, char **argv)
{
    signal(SIGCHLD, say_so);
    REQUIRE(waitpid(-1, NULL, __WALL) == -1 && errno == ECHILD);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    REQUIRE(waitpid(-1, NULL, __WALL) == child);
    REQUIRE(waitpid(-1, NULL, __WALL) == -1 && errno == ECHILD);
    if (argc == 1)
        execl(argv[0], argv[0], "again", NULL);
    hold(111);
}
