/* Allocates on a minimum-size stack, an alternate signal stack and fibers that come and go. Every
 * stack has an unreadable page on both sides. */
#include "common.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096, FIBERS = 50 };

static stack_t map_stack(size_t bytes)
{
    char *pages = mmap(NULL, bytes + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(pages + PAGE, bytes, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = pages + PAGE, .ss_size = bytes};
}

FRAME void *on_small_stack(void *unused)
{
    hold(1001);
    return unused;
}

FRAME void on_signal_stack(int number)
{
    hold(1002);
    KEEP(number);
}

FRAME void on_fiber(void)
{
    hold(1003);
    KEEP(0);
}

FRAME void run_fiber(size_t bytes)
{
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = map_stack(bytes);
    inner.uc_link = &outer;
    stack_t stack = inner.uc_stack;
    makecontext(&inner, on_fiber, 0);
    swapcontext(&outer, &inner);
    munmap((char *)stack.ss_sp - PAGE, bytes + 2 * PAGE);
    hold(1004);
    KEEP(0);
}

FRAME void *run_fibers(void *unused)
{
    for (int i = 0; i < FIBERS; i++)
        run_fiber((size_t)(2 + i % 5) * PAGE);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    REQUIRE(pthread_create(&thread, &attributes, on_small_stack, NULL) == 0);
    pthread_join(thread, NULL);

    stack_t alternate = map_stack((SIGSTKSZ + PAGE - 1) / PAGE * PAGE);
    REQUIRE(sigaltstack(&alternate, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal_stack, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);

    run_fibers(NULL);
    REQUIRE(pthread_create(&thread, NULL, run_fibers, NULL) == 0);
    pthread_join(thread, NULL);
}
