/* A preload for the command. One of its waits runs out as soon as the file $HUNG_PIDS has a line.
 */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int sigtimedwait(const sigset_t *signals, siginfo_t *info, const struct timespec *timeout)
{
    static bool has_run_out;
    const struct timespec moment = {.tv_nsec = 10000000};
    for (;;) {
        int signal =
            syscall(SYS_rt_sigtimedwait, signals, info, has_run_out ? timeout : &moment, _NSIG / 8);
        if (signal > 0 || has_run_out)
            return signal;
        struct stat file;
        if (stat(getenv("HUNG_PIDS") ?: "", &file) == 0 && file.st_size) {
            has_run_out = true;
            errno = EAGAIN;
            return -1;
        }
    }
}
