/* Makes the profiler large, and then asks for memory in the given way, under a limit that has room
 * for that only if the profiler's share is given back. */
#include "common.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { MIB = 1 << 20, BLOCKS = 1000000, IDLERS = 32, WANTED = 128 * MIB, MARGIN = 12 * MIB };

static pthread_barrier_t barrier;
static void *blocks[BLOCKS];

/* Each of these has a ring, and is asleep when that is taken away. */
static void *idle(void *unused)
{
    pthread_barrier_wait(&barrier);
    churn(1);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    churn(LONG_CHURN);
    return unused;
}

static void *map(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static void *ask(int argc, char **argv)
{
    void *block = NULL;
    if (IS("calloc"))
        return calloc(WANTED, 1);
    if (IS("realloc"))
        return realloc(blocks[0], WANTED);
    if (IS("posix_memalign"))
        return posix_memalign(&block, 64, WANTED) ? NULL : block;
    if (IS("mmap"))
        return map(WANTED);
    if (IS("mremap"))
        return (block = mremap(map(1), 1, WANTED, MREMAP_MAYMOVE)) == MAP_FAILED ? NULL : block;
    if (IS("too much"))
        return (blocks[0] = malloc(4L * WANTED)) ? NULL : blocks;
    return malloc(WANTED);
}

int main(int argc, char **argv)
{
    mallopt(M_ARENA_MAX, 1);
    pthread_barrier_init(&barrier, NULL, IDLERS + 1);
    pthread_t threads[IDLERS];
    for (int i = 0; i < IDLERS; i++)
        threads[i] = start(idle);
    start(churn_for_ever);
    long limit = size_of_process() + 32L * BLOCKS + WANTED + MARGIN;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    hold(111);
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(16);
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){limit, RLIM_INFINITY}) == 0);
    REQUIRE(ask(argc, argv));

    pthread_barrier_wait(&barrier);
    for (int i = 0; i < IDLERS; i++)
        pthread_join(threads[i], NULL);
    pid_t child = fork();
    churn(LONG_CHURN);
    if (!child)
        _exit(7);
    REQUIRE(status_of(child) == 7);
}
