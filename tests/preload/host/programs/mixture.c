/* Blocks of several sizes, half of them kept, from the main thread and from many short ones. */
#include <pthread.h>
#include <stdlib.h>

#define SITE(name, bytes)                                 \
    static __attribute__((noinline)) void name(int count) \
    {                                                     \
        for (int i = 0; i < count; i++) {                 \
            void *volatile block = malloc(bytes);         \
            if (i % 2)                                    \
                free(block);                              \
        }                                                 \
    }

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the leaks are the point
SITE(tiny, 24)
SITE(medium, 700)
SITE(large, 5000)
SITE(in_short_threads, 100)
// NOLINTEND(clang-analyzer-unix.Malloc)

static __attribute__((noinline)) void regrown(void)
{
    void *block = NULL;
    for (int i = 0; i < 100000; i++)
        block = realloc(block, 100 + i % 300); // NOLINT(bugprone-suspicious-realloc-usage)
    free(block);
}

static void *short_thread(void *unused)
{
    in_short_threads(8);
    return unused;
}

int main(void)
{
    for (int round = 0; round < 4000; round++) {
        tiny(100), medium(6);
        pthread_t thread;
        pthread_create(&thread, NULL, short_thread, NULL);
        pthread_join(thread, NULL);
    }
    large(6), regrown();
}
