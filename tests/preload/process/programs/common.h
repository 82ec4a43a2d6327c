/* What the programs of this folder share. Each behaves the same with and without the profiler. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) \
    ((condition)           \
         ? (void)0         \
         : (dprintf(1, "line %d: %s (errno %d)\n", __LINE__, #condition, errno), _exit(99)))
#define SITE static __attribute__((noinline, unused))
#define IS(word) (strcmp(argv[argc > 1], word) == 0)

/* LONG_CHURN makes more events than a ring holds. */
enum { SPIKE = 50 << 20, LONG_CHURN = 40000, CHURN_BYTES = 24 };

SITE void hold(size_t bytes)
{
    static void *volatile last __attribute__((unused));
    last = malloc(bytes);
} // NOLINT(clang-analyzer-unix.Malloc)

SITE void spike(void)
{
    free(malloc(SPIKE));
    __asm__ volatile("");
}

SITE void churn(long blocks)
{
    while (blocks--)
        free(malloc(CHURN_BYTES));
}

SITE void *churn_for_ever(void *unused)
{
    for (;; usleep(100))
        churn(300);
    return unused;
}

SITE pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, function, NULL) == 0);
    return thread;
}

SITE int status_of(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

SITE long size_of_process(void)
{
    char text[64] = "";
    int descriptor = open("/proc/self/statm", O_RDONLY);
    REQUIRE(read(descriptor, text, sizeof text - 1) > 0 && close(descriptor) == 0);
    return atol(text) * getpagesize();
}

/* Lets the test act, and goes on when it closes stdin. */
SITE void wait_for_the_test(void)
{
    REQUIRE(write(1, "ready\n", 6) == 6);
    for (char byte; read(0, &byte, 1) != 0;)
        ;
}
