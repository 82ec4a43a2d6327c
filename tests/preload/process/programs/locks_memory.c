/* Locks its memory under a limit, and prints the kernel's count of locked KiB before and after it
 * has started its threads. */
#include "common.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { THREADS = 16, STACK_BYTES = 64 << 10 };

static pthread_barrier_t barrier;

static long status_kib(const char *label)
{
    char text[4096] = "";
    int descriptor = open("/proc/self/status", O_RDONLY);
    REQUIRE(read(descriptor, text, sizeof text - 1) > 0 && close(descriptor) == 0);
    return atol(strstr(text, label) + strlen(label));
}

static void *work(void *unused)
{
    pthread_barrier_wait(&barrier);
    hold(100);
    churn(LONG_CHURN);
    return unused;
}

/* Arguments: a way to lock, and the limit in KiB, or 0 to print the size of the process. */
int main(int argc, char **argv)
{
    mallopt(M_ARENA_MAX, 1);
    churn(1);
    rlim_t limit = atol(argv[2]) << 10;
    if (!limit)
        return dprintf(1, "%ld\n", status_kib("VmSize:")) < 0;
    REQUIRE(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit, limit}) == 0);
    REQUIRE(geteuid() != 0 || setuid(65534) == 0);
    int flags = MCL_CURRENT | MCL_FUTURE;
    if (IS("SYS_mlockall") ? syscall(SYS_mlockall, flags) : mlockall(flags))
        return errno;
    dprintf(1, "%ld\n", status_kib("VmLck:"));
    if (IS("no threads"))
        return 0;

    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], &small, work, NULL) == 0);
    /* The threads first allocate when the limit is used up to its last page. */
    long before = status_kib("VmLck:");
    while (mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        ;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    dprintf(1, "%ld\n", before);
}
