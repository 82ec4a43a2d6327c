/* Leaves the process no address space to grow into, and then needs none itself. */
#include "common.h"

#include <malloc.h>
#include <sys/resource.h>

int main(void)
{
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    spike();
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = 1 << 20;
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
    for (int i = 0; i < 500000; i++)
        hold(16);
    REQUIRE(write(1, "done\n", 5) == 5);
}
