/* Allocates from STACKS different stacks, keeping nothing, and then does what the second argument
 * says. It prints the number and the bytes of all its blocks. */
#include "common.h"

#include <gpumemtrace.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { BITS = 20, LEAK_BYTES = 100, LEAK_BLOCKS = 20000, THREADS = 4, NOISE_BYTES = 40 };
enum { FIBERS = 1000, HUGE_BYTES = 1 << 20 };

static _Atomic size_t blocks, bytes;
static volatile int sink;

/* Everything goes through the same wrappers, so a short stack tells nothing apart. */
FRAME void *innermost(size_t size)
{
    blocks++;
    bytes += size;
    void *block = malloc(size);
    KEEP(block);
    return block;
}

#define WRAPPER(name, callee)       \
    FRAME void *name(size_t size)   \
    {                               \
        void *block = callee(size); \
        KEEP(block);                \
        return block;               \
    }
WRAPPER(inner, innermost)
WRAPPER(outer, inner)
WRAPPER(allocate, outer)

/* Each path has its own stack, and all have the same stack pointer. */
FRAME void descend(unsigned path, int bits, void (*leaf)(size_t), size_t size)
{
    if (!bits)
        leaf(size), sink = 0;
    else if (path & 1)
        descend(path / 2, bits - 1, leaf, size), sink++;
    else
        descend(path / 2, bits - 1, leaf, size), sink--;
}

FRAME void drop(size_t size)
{
    void *block = allocate(size);
    free(block);
    KEEP(block);
}

FRAME void keep(size_t size)
{
    void *block = allocate(size);
    KEEP(block);
}

static void make_noise(size_t count, size_t size)
{
    static _Atomic unsigned path;
    while (count--)
        descend(path++, BITS, drop, size);
}

FRAME void *leak(void *noise_per_block)
{
    for (int i = 0; i < LEAK_BLOCKS; i++) {
        descend(0, BITS, keep, LEAK_BYTES);
        make_noise((size_t)noise_per_block, NOISE_BYTES);
    }
    return NULL;
}

FRAME void leak_below_an_array(size_t length)
{
    volatile char array[length];
    KEEP(array);
    keep(LEAK_BYTES);
    sink += 1;
}

FRAME void leak_in_a_fiber(void)
{
    for (int i = 0; i < LEAK_BLOCKS / FIBERS; i++)
        keep(LEAK_BYTES), sink++;
}

static void run_fibers(void)
{
    static char stacks[FIBERS][32 << 10];
    for (int i = 0; i < FIBERS; i++) {
        ucontext_t home, fiber;
        getcontext(&fiber);
        fiber.uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        fiber.uc_link = &home;
        makecontext(&fiber, leak_in_a_fiber, 0);
        swapcontext(&home, &fiber);
    }
}

FRAME void leak_huge_blocks(void)
{
    make_noise(8000, HUGE_BYTES);
    for (int i = 0; i < 20; i++)
        keep(HUGE_BYTES), sink++;
}

FRAME void take_large_blocks(void)
{
    hold(64 << 10);
    REQUIRE(mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    gpumemtrace_track_allocation("own", 1, 8, -1, 0);
    sink++;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    const char *next = argv[2];
    make_noise(atol(argv[1]), strcmp(next, "large-noise") ? NOISE_BYTES : 100 << 10);
    if (!strcmp(next, "large"))
        take_large_blocks();
    if (!strcmp(next, "fast") || !strcmp(next, "slow"))
        leak((void *)(size_t)(strcmp(next, "slow") ? 0 : 20));
    for (int i = 0; !strcmp(next, "varied") && i < LEAK_BLOCKS; i++)
        descend(i, BITS, keep, LEAK_BYTES);
    for (int i = 0; !strcmp(next, "array") && i < LEAK_BLOCKS; i++)
        leak_below_an_array(1 + i % 1000 * 16);
    if (!strcmp(next, "fibers"))
        run_fibers();
    if (!strcmp(next, "huge"))
        leak_huge_blocks();
    if (!strcmp(next, "threads")) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            REQUIRE(!pthread_create(&threads[i], NULL, leak, (void *)1));
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    fprintf(stderr, "%zu %zu\n", blocks, bytes);
}
