/* Reaches a peak, holds 111 bytes, and ends in the way that is named. */
#include "common.h"

#include <assert.h>

static void send_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void say_so(int number)
{
    if (write(1, "handled\n", 8) != 8)
        _exit(number);
}

static void *outlive_main(void *unused)
{
    usleep(200000);
    hold(11);
    return unused;
}

static void by_signal(int argc, char **argv)
{
    if (IS("handled abort"))
        signal(SIGABRT, say_so);
    if (IS("abort") || IS("handled abort"))
        abort();
    assert(!IS("assert"));
    if (IS("from a handler"))
        signal(SIGTERM, send_again);
    if (IS("raise") || IS("from a handler"))
        raise(SIGTERM);
    if (IS("kill"))
        kill(getpid(), SIGKILL);
    if (IS("killpg") && setpgid(0, 0) == 0)
        killpg(0, SIGTERM);
    if (IS("sigqueue"))
        sigqueue(getpid(), SIGTERM, (union sigval){0});
    if (IS("SYS_tgkill"))
        syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), SIGTERM);
}

int main(int argc, char **argv)
{
    spike();
    hold(100);
    if (IS("pthread_exit")) {
        start(outlive_main);
        pthread_exit(NULL);
    }
    hold(11);
    if (IS("_exit"))
        _exit(3);
    if (IS("quick_exit"))
        quick_exit(3);
    if (IS("SYS_exit"))
        syscall(SYS_exit, 3);
    if (IS("SYS_exit_group"))
        syscall(SYS_exit_group, 3);
    if (IS("daemon"))
        REQUIRE(daemon(true, false) == 0);
    by_signal(argc, argv);
    if (IS("segfault") || IS("wait"))
        wait_for_the_test();
    if (IS("segfault"))
        *(volatile int *)8 = 0;
    return 3;
}
