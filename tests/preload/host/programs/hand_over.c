/* Threads allocate blocks and free each other's, so addresses keep changing hands. A semaphore caps
 * the blocks alive, and the cap is reached once, at the end, with every thread holding its share.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { THREADS = 4, ROUNDS = 100000, BLOCK_BYTES = 100000, CAP = THREADS };

static sem_t room;
static void *_Atomic mailbox;
static pthread_barrier_t barrier;

static __attribute__((noinline)) void *take(void)
{
    sem_wait(&room);
    void *volatile block = malloc(BLOCK_BYTES);
    return block;
}

static void give(void *block)
{
    if (block) {
        free(block);
        sem_post(&room);
    }
}

static void *work(void *unused)
{
    pthread_barrier_wait(&barrier);
    for (int round = 0; round < ROUNDS; round++)
        give(atomic_exchange(&mailbox, take()));
    pthread_barrier_wait(&barrier);
    give(atomic_exchange(&mailbox, NULL));
    void *last = take();
    pthread_barrier_wait(&barrier);
    give(last);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    sem_init(&room, 0, CAP);
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
