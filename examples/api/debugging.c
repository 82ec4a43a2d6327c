/* A debugging session finds a double free and a leak. Set `trap` to stop a debugger at the first.
 */
#include <gpumemtrace.h>
#include <inttypes.h>
#include <stdio.h>

static void show(const struct gpumemtrace_finding *finding, void *unused)
{
    (void)unused;
    if (finding->type == GPUMEMTRACE_FINDING_ERROR)
        printf("%s of block %" PRIu64 " at\n%s", finding->name, finding->address, finding->stack);
    if (finding->type == GPUMEMTRACE_FINDING_BLOCK)
        printf("block %" PRIu64 " is still live, from\n%s", finding->address, finding->stack);
}

int main(void)
{
    uint64_t session = 0;
    struct gpumemtrace_session_options options = {.size = sizeof options, .visit = show};
    gpumemtrace_debug_start("cache", &options, &session);
    gpumemtrace_track_allocation("cache", 1, 4096, 0, GPUMEMTRACE_CATEGORY_NONE);
    gpumemtrace_track_allocation("cache", 2, 4096, 0, GPUMEMTRACE_CATEGORY_NONE);
    gpumemtrace_track_deallocation("cache", 1);
    gpumemtrace_track_deallocation("cache", 1);
    gpumemtrace_session_stop(session, NULL);
    return 0;
}
