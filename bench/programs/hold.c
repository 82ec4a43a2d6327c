/* hold BLOCKS THREADS PAIRS: each thread makes PAIRS short-lived blocks, and then the main thread
 * holds BLOCKS at once. */
#include <pthread.h>
#include <stdlib.h>

enum { MAX_THREADS = 256 };

static pthread_barrier_t barrier;
static long pairs;

static void *work(void *unused)
{
    for (long i = 0; i < pairs; i++) {
        void *volatile block = malloc(32);
        free(block);
    }
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(int argc, char **argv)
{
    int count = argc == 4 ? atoi(argv[2]) : 0;
    if (count < 1 || count > MAX_THREADS)
        return 2;
    pthread_t threads[MAX_THREADS];
    pairs = atol(argv[3]);
    pthread_barrier_init(&barrier, NULL, count);
    for (int i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    work(NULL);
    for (int i = 1; i < count; i++)
        pthread_join(threads[i], NULL);

    void *volatile list = NULL;
    for (long i = atol(argv[1]); i > 0; i--) {
        void **block = malloc(32);
        *block = list;
        list = block;
    }
    for (void **block; (block = list);) {
        list = *block;
        free(block);
    }
}
