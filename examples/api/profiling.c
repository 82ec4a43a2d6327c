/* Profiles each request, and reports only the one that needs more than 10 MiB. */
#include <gpumemtrace.h>
#include <stdlib.h>

static void *serve(void *request)
{
    free(malloc(*(size_t *)request));
    return request;
}

int main(void)
{
    struct gpumemtrace_session_options options = {
        .size = sizeof options, .spaces = "host", .min_peak_increase_bytes = 10 << 20};
    size_t requests[] = {1 << 20, 32 << 20, 2 << 20};
    for (int i = 0; i < 3; i++)
        gpumemtrace_profile_operation("serve", serve, &requests[i], &options, NULL);
    return 0;
}
