/* Thousands of short threads, each of which allocates in its very last key destructor. */
#include "tests/preload/process/programs/common.h"

#include <limits.h>

static pthread_key_t key;

static void last_words(void *round)
{
    if ((long)round < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(key, (char *)round + 1);
    else
        hold(10);
}

static void *live_briefly(void *unused)
{
    pthread_setspecific(key, (void *)1);
    return unused;
}

static long mapped_pages(void)
{
    char line[128] = "";
    REQUIRE(read(open("/proc/self/statm", O_RDONLY), line, sizeof line - 1) > 0);
    return strtol(line, NULL, 10);
}

int main(void)
{
    pthread_key_create(&key, last_words);
    pthread_join(start(live_briefly), NULL);
    long before = mapped_pages();
    for (int i = 1; i < 3000; i++)
        pthread_join(start(live_briefly), NULL);
    /* A ring for each would take 1.5 GiB. Another arena of malloc takes 64 MiB. */
    REQUIRE((mapped_pages() - before) * 4096 < 200 << 20);
}
