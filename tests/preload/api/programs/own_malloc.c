/* A malloc that reports to the API, and so is called from inside the header's own look-up. */
#include <gpumemtrace.h>

void *__libc_malloc(size_t bytes);

void *malloc(size_t bytes)
{
    void *block = __libc_malloc(bytes);
    gpumemtrace_track_allocation("heap", (uintptr_t)block, bytes, GPUMEMTRACE_NO_DEVICE, 0);
    return block;
}

int main(void)
{
    return !malloc(100);
}
