/* Labelled scopes: what does each phase cost at its worst? */
#include <gpumemtrace.h>
#include <stdio.h>
#include <stdlib.h>

static void decode(void)
{
    GPUMEMTRACE_LOGGED_SCOPE("decode", "done");
    free(malloc(8 << 20));
}

int main(void)
{
    uint64_t step = 0;
    gpumemtrace_scope_start("step", &step);
    void *frame = malloc(1 << 20);
    decode();

    struct gpumemtrace_usage usage = {.size = sizeof usage};
    if (gpumemtrace_scope_read(step, "host", &usage) == 0)
        printf("the step needed %zu MiB\n", (size_t)usage.peak_increase_bytes >> 20);
    free(frame);
    gpumemtrace_scope_end(step);
    return 0;
}
