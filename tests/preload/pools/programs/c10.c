/* Stands in for libc10.so, and prints what PyTorch's own profiler would be told. */
#include "tests/preload/pools/programs/c10.h"

#include <stdio.h>

void report_usage(void *block, int64_t bytes, size_t allocated, size_t reserved,
                  struct device device)
{
    if (block && allocated <= reserved)
        printf("%s %ld %d:%d\n", VERSION, (long)bytes, device.type, device.index);
}
