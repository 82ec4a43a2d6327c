/* soak SECONDS: threads, forks and GPU work at a gentle pace. Prints its own totals as JSON. */
#include "tests/preload/process/programs/driver.h"

#include <stdatomic.h>

enum { WORKERS = 3, SLOTS = 64, CHILD_BYTES = 333 };

static _Atomic bool should_stop;
static _Atomic long host_allocations, host_bytes;
/* A block is freed by whichever thread takes its slot next. */
static void *_Atomic host_slots[SLOTS];
static _Atomic unsigned long long device_slots[SLOTS];

SITE void swap_host_block(unsigned random)
{
    size_t bytes = 1 + random % 4096;
    free(atomic_exchange(&host_slots[random % SLOTS], malloc(bytes)));
    host_allocations++;
    host_bytes += (long)bytes;
}

SITE void swap_device_block(unsigned random)
{
    unsigned long long block;
    REQUIRE(driver.allocate(&block, 1 + random % 65536) == 0);
    block = atomic_exchange(&device_slots[random % SLOTS], block);
    REQUIRE(!block || driver.release(block) == 0);
}

/* Each lives for a moment, so that rings pass from thread to thread all the time. */
static void *work(void *seed_as_pointer)
{
    unsigned seed = (unsigned)(long)seed_as_pointer;
    REQUIRE(driver.make_current(driver.context) == 0);
    for (int round = 0; round < 20; round++, usleep(10000)) {
        for (int i = 0; i < 100; i++)
            swap_host_block(rand_r(&seed));
        for (int i = 0; i < 4; i++)
            swap_device_block(rand_r(&seed));
    }
    return NULL;
}

static void *start_workers(void *unused)
{
    for (long seed = 0; !should_stop;) {
        pthread_t workers[WORKERS];
        for (int i = 0; i < WORKERS; i++)
            REQUIRE(pthread_create(&workers[i], NULL, work, (void *)++seed) == 0);
        for (int i = 0; i < WORKERS; i++)
            pthread_join(workers[i], NULL);
    }
    return unused;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    open_driver();
    pthread_t starter = start(start_workers);
    long seconds = strtol(argv[1], NULL, 10);
    for (long second = 0; second < seconds; second++, sleep(1)) {
        pid_t child = fork();
        if (child == 0) {
            churn(LONG_CHURN);
            hold(CHILD_BYTES);
            _exit(0);
        }
        REQUIRE(status_of(child) == 0);
    }
    should_stop = true;
    pthread_join(starter, NULL);
    for (int slot = 0; slot < SLOTS; slot++)
        free(host_slots[slot]);
    printf("{\"allocations\": %ld, \"total_bytes\": %ld, \"live_bytes\": 0, \"child_bytes\": %d}\n",
           host_allocations, host_bytes, CHILD_BYTES);
}
