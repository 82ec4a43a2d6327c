/* Asks for the figures of every space, and for the probe state. */
#include <gpumemtrace.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    free(malloc(3000000));

    char space[80];
    for (size_t i = 0; gpumemtrace_space_name(i, space, sizeof space) == 0; i++) {
        struct gpumemtrace_stats stats = {.size = sizeof stats};
        if (gpumemtrace_memory_stats(space, &stats) == 0)
            printf("%s: peak %" PRIu64 " bytes, %.0f%% of blocks freed\n", space, stats.peak_bytes,
                   100 * stats.free_ratio);
    }
    struct gpumemtrace_probe_state probe = {.size = sizeof probe};
    if (gpumemtrace_probe(&probe) == 0)
        printf("%" PRIu64 " GPU allocations\n", probe.allocations_total);
    return 0;
}
