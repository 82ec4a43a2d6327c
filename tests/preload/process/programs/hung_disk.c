/* Arguments: a way to go on, a directory, and a descriptor of /dev/fuse that nobody serves. Mounts
 * that over the directory, so that every use of it hangs. */
#include "common.h"

#include <sys/mount.h>
#include <sys/resource.h>
#include <time.h>

/* The profiler's table of these blocks does not fit beside them, so it gives up. */
static void starve_the_profiler(void)
{
    rlim_t limit = size_of_process() + (40 << 20);
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){limit, RLIM_INFINITY}) == 0);
    for (int i = 0; i < 1000000; i++)
        hold(16);
    usleep(300000);
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) == 0);
}

static void be_busy_for_a_second(void)
{
    for (time_t end = time(NULL) + 2; time(NULL) < end;)
        churn(1000);
}

int main(int argc, char **argv)
{
    struct timespec begin;
    clock_gettime(CLOCK_MONOTONIC, &begin);
    char options[128];
    snprintf(options, sizeof options, "fd=%s,rootmode=40000,user_id=0,group_id=0,allow_other",
             argv[3]);
    hold(111);
    if (IS("starved"))
        starve_the_profiler();
    if (IS("late-spike"))
        be_busy_for_a_second();
    REQUIRE(mount("none", argv[2], "fuse", 0, options) == 0);
    close(atoi(argv[3]));
    /* Our collector is then stuck first, with a lock of the kernel's that children would wait for.
     */
    if (IS("late-spike"))
        be_busy_for_a_second();
    churn(1);
    usleep(300000);
    if (IS("fork") || IS("starved")) {
        pid_t child = fork();
        churn(LONG_CHURN);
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
    } else if (IS("late-spike")) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        spike();
        printf("%lld\n", (now.tv_sec - begin.tv_sec) * 1000000000LL + now.tv_nsec - begin.tv_nsec);
        REQUIRE(umount2(argv[2], MNT_FORCE | MNT_DETACH) == 0);
    } else if (IS("signal")) {
        alarm(1);
    }
    churn(10 * LONG_CHURN);
    return 3;
}
