/* Gives up root or its view of the files. Then it works, or execs itself to do so. */
#include "tests/preload/process/programs/common.h"

#include <glob.h>
#include <grp.h>

enum { NOBODY = 65534 };

static void print_each_threads_ids(void)
{
    glob_t tasks;
    REQUIRE(glob("/proc/self/task/*/status", 0, NULL, &tasks) == 0);
    char line[256];
    for (size_t i = 0; i < tasks.gl_pathc; i++)
        for (FILE *file = fopen(tasks.gl_pathv[i], "r"); file && fgets(line, sizeof line, file);)
            if (!strncmp(line, "Uid:", 4) || !strncmp(line, "Gid:", 4) || !strncmp(line, "Grou", 4))
                fputs(line, stdout);
}

static void fork_as_python_does(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    FILE *file = fopen("/proc/self/stat", "r");
    REQUIRE(file && fclose(file) == 0 && status_of(child) == 0);
}

int main(int argc, char **argv)
{
    if (IS("chroot")) {
        REQUIRE(chroot(argv[2]) == 0 && chdir("/") == 0);
    } else if (!IS("work")) {
        REQUIRE(setgroups(1, &(gid_t){NOBODY}) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
        if (IS("exec"))
            execl(argv[0], argv[0], "work", NULL);
        if (IS("fork"))
            fork_as_python_does();
        print_each_threads_ids();
    }
    for (int i = 0; i < 4; i++, usleep(100000))
        churn(LONG_CHURN);
    hold(111);
}
