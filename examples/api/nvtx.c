/* NVTX ranges become scopes. This program knows nothing of the profiler. */
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>

int main(void)
{
    for (int step = 0; step < 3; step++) {
        nvtxRangePushA("step");
        nvtxRangePushA("forward");
        free(malloc(4 << 20));
        nvtxRangePop();
        nvtxRangePop();
    }
    return 0;
}
