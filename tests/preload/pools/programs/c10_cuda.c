/* Stands in for libc10_cuda.so: it carves two tensors out of a segment, and frees one. */
#include "tests/preload/pools/programs/c10.h"

enum { SEGMENT_BYTES = 2 << 20 };

int make_tensors(int (*cuda_malloc)(void **, size_t))
{
    const struct device gpu = {1, 0}, cpu = {0, -1};
    static char on_host[100];
    char *segment;
    if (cuda_malloc((void **)&segment, SEGMENT_BYTES) != 0)
        return 1;
    report_usage(segment, 4096, 4096, SEGMENT_BYTES, gpu);
    report_usage(segment + 4096, 512, 4608, SEGMENT_BYTES, gpu);
    report_usage(on_host, sizeof on_host, 0, 0, cpu);
    report_usage(segment, -4096, 512, SEGMENT_BYTES, gpu);
    return 0;
}
