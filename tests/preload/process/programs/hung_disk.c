/* Arguments: a way to go on, a directory, and a descriptor of /dev/fuse that nobody serves. Mounts
 * that over the directory, so that every use of it hangs. */
#include "common.h"

#include <sys/mount.h>

int main(int argc, char **argv)
{
    char options[128];
    snprintf(options, sizeof options, "fd=%s,rootmode=40000,user_id=0,group_id=0,allow_other",
             argv[3]);
    hold(111);
    REQUIRE(mount("none", argv[2], "fuse", 0, options) == 0);
    close(atoi(argv[3]));
    /* Our collector is then stuck first, with a lock of the kernel's that children would wait for.
     */
    churn(1);
    usleep(300000);
    if (IS("fork")) {
        pid_t child = fork();
        if (!child)
            _exit(7);
        REQUIRE(status_of(child) == 7);
    } else if (IS("system")) {
        REQUIRE(WEXITSTATUS(system("/bin/true; exit 7")) == 7);
    } else if (IS("exec")) {
        execlp("sh", "sh", "-c", "exit 3", NULL);
    } else if (IS("setuid")) {
        REQUIRE(setuid(65534) == 0);
        wait_for_the_test();
        unsetenv("LD_PRELOAD");
        while (system("! grep -q '^Uid:.0' /proc/$PPID/task/*/status") != 0)
            churn(LONG_CHURN);
    } else if (IS("signal")) {
        alarm(1);
    }
    churn(10 * LONG_CHURN);
    return 3;
}
