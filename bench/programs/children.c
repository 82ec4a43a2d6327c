/* Prints the milliseconds that it takes to fork, run /bin/true and wait for it. */
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CHILDREN = 200 };

int main(void)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0)
            _exit(execl("/bin/true", "true", NULL));
        wait(NULL);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n",
           ((end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6) / CHILDREN);
}
